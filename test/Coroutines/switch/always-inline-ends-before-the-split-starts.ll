; A ramp is not inlined by a pass that stands before coro-split in the pipeline.
; RUN: opt -S -passes='always-inline,cgscc(coro-split)' %s | FileCheck %s
; CHECK-NOT: call ptr @llvm.coro.begin
; CHECK-LABEL: define void @caller(
; CHECK-NEXT: call void @f(ptr %memory)

define void @f(ptr %memory) alwaysinline presplitcoroutine {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  ret void
}

define void @caller(ptr %memory) {
  call void @f(ptr %memory)
  ret void
}
