; The holder has the new address from coro.begin on, so the stack is not copied over the frame.
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s
; CHECK: {{^}}7{{$}}

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %row = alloca [2 x ptr]
  store ptr %x, ptr %row
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @poke(ptr %row)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %v = load i32, ptr %x
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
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

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define void @poke(ptr %cell) noinline {
  %x = load ptr, ptr %cell
  store i32 7, ptr %x
  ret void
}

define i32 @main() {
  %h0 = call ptr @f()
  call void @llvm.coro.resume(ptr %h0)
  ret i32 0
}
