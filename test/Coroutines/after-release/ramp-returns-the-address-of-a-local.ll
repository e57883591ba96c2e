; A caller that is given the address of a local sees what the coroutine later writes there.
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s
; CHECK: {{^}}1{{$}}
; CHECK-NEXT: {{^}}2{{$}}

define ptr @f(ptr %out.handle) presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %frameless = icmp eq ptr %out.handle, null
  br i1 %frameless, label %out, label %start
start:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store ptr %handle, ptr %out.handle
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  store i32 2, ptr %x
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %release  i8 1, label %release ]
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret ptr %x
}

declare ptr @malloc(i64)
declare void @free(ptr)

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define void @show(ptr %x) {
  %v = load i32, ptr %x
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret void
}

define i32 @main() {
  %slot = alloca ptr
  %x = call ptr @f(ptr %slot)
  call void @show(ptr %x)
  %handle = load ptr, ptr %slot
  call void @llvm.coro.resume(ptr %handle)
  call void @show(ptr %x)
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}
