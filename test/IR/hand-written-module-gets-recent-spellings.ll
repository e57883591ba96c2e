; Checks beside a hand-written module expect what a recent opt prints, with or without a
; source_filename. A module for an older release keeps the spellings of that.
; RUN: opt -S -passes=dce %s | FileCheck %s --check-prefix=NEW
; RUN: opt -S %s | opt -S -passes=dce | FileCheck %s --check-prefix=NEW
; RUN: opt -S -passes=dce --llvm-version=19 %s | FileCheck %s --check-prefix=KEPT
; RUN: not opt -S --llvm-version=9 %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; NEW: declare void @use(ptr captures(none))
; NEW: Function Attrs: nounwind memory(none)
; NEW-NEXT: declare ptr @llvm.coro.noop()
; KEPT: declare void @use(ptr nocapture)
; KEPT-NOT: Function Attrs
; UNKNOWN: expected a release from 14 to 23

declare void @use(ptr nocapture)
declare ptr @llvm.coro.noop()
