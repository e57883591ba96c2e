; Groups nest as in LLVM, `optnone` is respected, and a mistake names what there is.
; RUN: opt < %s -S -passes='module(cgscc(function<eager-inv>(dce)),verify)' | FileCheck %s
; RUN: opt < %s -S -p dce -aa-pipeline= -enable-coroutines -opaque-pointers=1 | FileCheck %s
; CHECK:      define void @plain(
; CHECK-NEXT:   ret void
; CHECK:      define void @untouched(
; CHECK-NEXT:   %dead

; RUN: not opt < %s -passes=licm 2>&1 | FileCheck %s --check-prefix=NAME
; NAME: error: unknown pass name 'licm'; there are: {{.*}} dce, {{.*}} simplifycfg
; RUN: not opt < %s -passes='simplifycfg<keep-lops>' 2>&1 | FileCheck %s --check-prefix=OPTION
; OPTION: error: unknown option 'keep-lops' of 'simplifycfg'; there are: {{.*}} keep-loops
; RUN: not opt < %s -passes='function(globaldce)' 2>&1 | FileCheck %s --check-prefix=LEVEL
; LEVEL: error: a pass over the whole module cannot stand in 'function(...)'
; RUN: not opt < %s -passes='cgscc(dce' 2>&1 | FileCheck %s --check-prefix=OPEN
; OPEN: error: expected ')' at the end of the pipeline

; RUN: not opt < %s -opaque 2>&1 | FileCheck %s --check-prefix=FLAG
; FLAG: error: unexpected argument '--opaque'

define void @plain(i32 %x) {
  %dead = add i32 %x, 1
  ret void
}

define void @untouched(i32 %x) noinline optnone {
  %dead = add i32 %x, 1
  ret void
}
