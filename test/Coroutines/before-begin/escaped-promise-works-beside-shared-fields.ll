; Addressing a field that shares its bytes does not hand out the handle.
; RUN: opt -S -passes='coro-early,coro-split<pack>,coro-cleanup' %s | lli | FileCheck %s
; CHECK: {{^}}7{{$}}

define ptr @f() presplitcoroutine {
entry:
  %promise = alloca i32
  store i32 1, ptr %promise
  call void @keep(ptr %promise)
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %low = load volatile i32, ptr @kept
  %high = load volatile i32, ptr @kept
  call void @poke()
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %v = load i32, ptr %promise
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  store volatile i32 %low, ptr @kept
  store volatile i32 %high, ptr @kept
  br label %later
later:
  %wide = load volatile i64, ptr @kept
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %last  i8 1, label %release ]
last:
  store volatile i64 %wide, ptr @kept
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

define i32 @main() {
  %h0 = call ptr @f()
  call void @llvm.coro.resume(ptr %h0)
  call void @llvm.coro.destroy(ptr %h0)
  ret i32 0
}
