; With semantic interposition, the loader may replace what is not dso_local. Such a definition is
; not inlined or folded, and nothing is inferred from it.
; RUN: opt -S -O2 %s | FileCheck %s

@open = constant i32 1
@bound = dso_local constant i32 2

; CHECK: define void @hook() {
define void @hook() { ret void }
define hidden void @helper() { ret void }

; CHECK-LABEL: define i32 @api() {
; CHECK-NEXT:    call void @hook()
; CHECK-NEXT:    %a = load i32, ptr @open
; CHECK-NEXT:    %sum = add i32 %a, 2
define i32 @api() {
  call void @hook()
  call void @helper()
  %a = load i32, ptr @open
  %b = load i32, ptr @bound
  %sum = add i32 %a, %b
  ret i32 %sum
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
