; The local is copied to the stack right before the second suspend, and that copy is no spill.
; RUN: opt -disable-output -O0 --explain-frame %s 2>&1 | FileCheck %s --implicit-check-not='defined before'

; CHECK: %x {{.*}} it is written before and read after

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 7, ptr %x
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  br label %wait
wait:
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  %v = load i32, ptr %x
  call void @use(i32 %v)
  switch i8 %s1, label %out [ i8 0, label %release  i8 1, label %release ]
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
