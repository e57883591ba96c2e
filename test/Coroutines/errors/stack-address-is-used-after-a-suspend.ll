; The address is stored through a parameter before coro.begin, where it cannot be found again.
; RUN: not opt -disable-output -O0 %s 2>&1 | FileCheck %s

; CHECK: error: in @f: {{.*}}%x{{.*}}coro.begin

define ptr @f(ptr %box) presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  store ptr %x, ptr %box
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %p = load ptr, ptr %box
  store i32 2, ptr %p
  %v = load i32, ptr %x
  call void @use(i32 %v)
  br label %release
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
