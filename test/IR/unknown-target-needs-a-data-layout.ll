; Passes and the interpreter need the sizes of types, which an unknown triple does not give.
; RUN: not opt -S -passes=dce %s 2>&1 | FileCheck %s
; RUN: not corolit run %s 2>&1 | FileCheck %s
; RUN: opt -S -passes=dce -data-layout=e-p:16:8 %s
; RUN: opt -S %s
; CHECK: :[[@LINE+1]]:1: error: the target 'z80-none-elf' is unknown, so the module needs a 'target datalayout'
target triple = "z80-none-elf"
