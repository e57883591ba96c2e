; An address in a thread-local variable is saved, since the coroutine may resume on another thread.
; RUN: opt -S -passes='coro-split' %s | FileCheck %s
; RUN: opt -S -O2 %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @f.resume(
; CHECK-NOT: @pair
; CHECK: call void @use(
@pair = thread_local global [2 x i32] zeroinitializer

define ptr @f(ptr %memory) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %second = getelementptr i8, ptr @pair, i64 4
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %out [ i8 0, label %resumed ]
resumed:
  call void @use(ptr %second)
  br label %out
out:
  call i1 @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

declare void @use(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare i1 @llvm.coro.end(ptr, i1, token)
