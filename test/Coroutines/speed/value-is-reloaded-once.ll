; One reload serves the uses that it dominates, and the ramp needs none.
; RUN: opt -S -passes='coro-split<pack>,mem2reg' %s | FileCheck %s

; CHECK-LABEL: define ptr @f(
; CHECK-NOT: load
; CHECK: call void @use(i32 %n)
; CHECK-LABEL: define {{.*}} @f.resume(
; CHECK: [[N:%.*]] = load i32
; CHECK-NOT: load i32
; CHECK: call void @use(i32 [[N]])
; CHECK-NOT: load i32
; CHECK: call void @use(i32 [[N]])
; CHECK-LABEL: define {{.*}} @f.destroy(

define ptr @f(i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  call void @use(i32 %n)
  %answer = call i32 @get()
  %again = icmp eq i32 %answer, 0
  br i1 %again, label %twice, label %wait
twice:
  call void @use(i32 %n)
  br label %wait
wait:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %loop  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
declare i32 @get() nounwind
