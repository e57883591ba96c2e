; Spellings that LLVM reads but never writes.
; RUN: opt < %s -S | FileCheck %s --implicit-check-not=declare

; CHECK: @0 = global [2 x i8] c"ab"
; CHECK: @1 = global i8 -1
@"" = global [2x i8] c"ab"
@"" = global i8 u0xFF

; An intrinsic that is never declared may be called with several types, so it stays undeclared.
; CHECK: call i8 @llvm.umax(
; CHECK: call i16 @llvm.umax({{.*}}, !note !0
define void @f() memory(argmem: read, ; a comment
                        inaccessiblemem: write) {
  %a = call i8 @llvm.umax(i8 0, i8 1)
  %b = call i16 @llvm.umax(i16 0, i16 1), !note ! 7
  ret void
}

; CHECK: attributes #0 = { memory(argmem: read , inaccessiblemem: write) }
!7 = !{}
