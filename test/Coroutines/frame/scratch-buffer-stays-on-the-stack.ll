; A local that is overwritten before each use holds nothing across a suspend.
; RUN: opt -disable-output --explain-frame -passes='coro-split<pack>' %s 2>&1 | FileCheck %s

; CHECK: %f.Frame: 16 bytes
; CHECK-NOT: %x

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i64 1, ptr %x
  call void @peek(ptr %x)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  store i64 2, ptr %x
  call void @peek(ptr %x)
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
declare void @peek(ptr captures(none))
