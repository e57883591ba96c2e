; The last block runs both after a resume and when there never was a frame, so what it needs is
; on the stack either way.
; RUN: corolit verify %s | FileCheck %s

; CHECK: default<O0>: same
; CHECK: default<O2>: same

define ptr @f(i1 %gives.up, i32 %n) presplitcoroutine {
entry:
  %x = alloca i32
  store volatile i32 1, ptr %x
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  br i1 %gives.up, label %fail, label %begin
begin:
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store volatile i32 2, ptr %x
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %fail  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
fail:
  %v = load volatile i32, ptr %x
  call void @report(i32 %n, i32 %v)
  call void @exit(i32 1)
  unreachable
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @report(i32, i32)
declare void @exit(i32)
