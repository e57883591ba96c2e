; A value that shares the slack of a more aligned local lies below it.
; RUN: opt -S -passes='coro-split<pack>' %s | FileCheck %s
; CHECK: store <8 x i32> %wide, ptr %wide.spill.addr, align 32
; CHECK: load <8 x i32>, ptr %wide.reload.addr, align 32

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32, align 64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 1, ptr %x
  %wide = call <8 x i32> @make()
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %v = load i32, ptr %x
  call void @use(i32 %v, <8 x i32> %wide)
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
declare <8 x i32> @make()
declare void @use(i32, <8 x i32>)
