; Nothing says where the frame really goes, so nothing can be copied out of it in time.
; RUN: not opt -disable-output -passes=coro-split %s 2>&1 | FileCheck %s

; CHECK: error: in @f: the coroutine suspends between this and the deallocation

define ptr @f() presplitcoroutine {
entry:
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %out [ i8 0, label %woken  i8 1, label %dropped ]
woken:
  store i32 1, ptr %slot
  br label %release
dropped:
  store i32 2, ptr %slot
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  %late = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @free(ptr %dead)
  %v = load i32, ptr %slot
  call void @use(i32 %v)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32)
