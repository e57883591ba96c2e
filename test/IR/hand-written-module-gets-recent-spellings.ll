; Checks beside a hand-written module expect what a recent opt prints. What LLVM printed, which
; always has a source_filename, keeps the spellings of its release.
; RUN: opt -S -passes=dce %s -o %t && FileCheck %s --check-prefix=NEW < %t
; RUN: opt -S %s | opt -S -passes=dce | FileCheck %s --check-prefix=KEPT
; NEW: declare void @use(ptr captures(none))
; NEW: Function Attrs: nounwind memory(none)
; NEW-NEXT: declare ptr @llvm.coro.noop()
; KEPT: declare void @use(ptr nocapture)
; KEPT-NOT: Function Attrs

declare void @use(ptr nocapture)
declare ptr @llvm.coro.noop()
