; Whichever local the pointer is into, it is moved to the frame and back again.
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s
; CHECK: {{^}}1{{$}}
; CHECK-NEXT: {{^}}2{{$}}

define ptr @f(i1 %c) presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %y = alloca i32
  store i32 2, ptr %y
  %either = select i1 %c, ptr %x, ptr %y
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  %v = load i32, ptr %either
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define i32 @main() {
  %h0 = call ptr @f(i1 true)
  call void @llvm.coro.resume(ptr %h0)
  %h1 = call ptr @f(i1 false)
  call void @llvm.coro.resume(ptr %h1)
  ret i32 0
}
