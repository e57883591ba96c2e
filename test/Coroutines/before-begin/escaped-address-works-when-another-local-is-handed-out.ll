; A pointer that may lead to the local ends its old address only when it does.
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s
; CHECK: {{^}}7{{$}}
; CHECK-NEXT: {{^}}7{{$}}

define ptr @f(i1 %again) presplitcoroutine {
entry:
  %x = alloca i32
  %y = alloca i32
  store i32 1, ptr %x
  call void @keep(ptr %x)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br i1 %again, label %choose, label %go.on
choose:
  br label %go.on
go.on:
  %either = phi ptr [ %x, %choose ], [ %y, %entry ]
  call void @keep_if(i1 %again, ptr %either)
  call void @poke()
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

@kept = internal global ptr null
@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define void @keep(ptr %address) noinline {
  store ptr %address, ptr @kept
  ret void
}

define void @keep_if(i1 %wanted, ptr %address) noinline {
  %old = load ptr, ptr @kept
  %new = select i1 %wanted, ptr %address, ptr %old
  store ptr %new, ptr @kept
  ret void
}

define void @poke() noinline {
  %address = load ptr, ptr @kept
  store i32 7, ptr %address
  ret void
}

define i32 @main() {
  %h0 = call ptr @f(i1 false)
  call void @llvm.coro.resume(ptr %h0)
  %h1 = call ptr @f(i1 true)
  call void @llvm.coro.resume(ptr %h1)
  ret i32 0
}
