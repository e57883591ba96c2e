; A callee may get at the local by its own copy of the old address, or through the holder.
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s
; CHECK: {{^}}7{{$}}
; CHECK-NEXT: {{^}}8{{$}}
; CHECK-NEXT: {{^}}9{{$}}

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %row = alloca [2 x ptr]
  store ptr %x, ptr %row
  store ptr %row, ptr @holder
  call void @keep(ptr %x)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @poke()
  %v = load i32, ptr %x
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  call void @bump()
  %second = load i32, ptr %x
  call i32 (ptr, ...) @printf(ptr @format, i32 %second)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %held = load ptr, ptr %row
  store i32 9, ptr %held
  %third = load i32, ptr %x
  call i32 (ptr, ...) @printf(ptr @format, i32 %third)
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

define void @poke() noinline {
  %address = load ptr, ptr @kept
  store i32 7, ptr %address
  ret void
}

@holder = internal global ptr null

define void @bump() noinline {
  %row = load ptr, ptr @holder
  %x = load ptr, ptr %row
  store i32 8, ptr %x
  ret void
}

define i32 @main() {
  %h0 = call ptr @f()
  call void @llvm.coro.resume(ptr %h0)
  ret i32 0
}
