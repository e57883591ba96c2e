; An address follows its local from any cell of another local: at a known offset, at one that is
; computed, or copied there.
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s
; CHECK: {{^}}1{{$}}
; CHECK-NEXT: {{^}}2{{$}}
; CHECK-NEXT: {{^}}3{{$}}

define ptr @f(i64 %index) presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %pair = alloca { i64, ptr }
  %copy = alloca { i64, ptr }
  %row = alloca [3 x ptr]
  %second = getelementptr { i64, ptr }, ptr %pair, i32 0, i32 1
  store ptr %x, ptr %second
  call void @llvm.memcpy.p0.p0.i64(ptr %copy, ptr %pair, i64 16, i1 false)
  %cell = getelementptr ptr, ptr %row, i64 %index
  store ptr %x, ptr %cell
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @show.and.bump(ptr %second)
  %copied = getelementptr i8, ptr %copy, i64 8
  call void @show.and.bump(ptr %copied)
  call void @show.and.bump(ptr %cell)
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

define void @show.and.bump(ptr captures(none) %cell) noinline {
  %x = load ptr, ptr %cell
  %v = load i32, ptr %x
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  %next = add i32 %v, 1
  store i32 %next, ptr %x
  ret void
}

define i32 @main() {
  %h0 = call ptr @f(i64 2)
  call void @llvm.coro.resume(ptr %h0)
  ret i32 0
}
