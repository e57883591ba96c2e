; An address follows its local from inside an aggregate, a vector or an integer.
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s
; CHECK: {{^}}1{{$}}
; CHECK-NEXT: {{^}}2{{$}}
; CHECK-NEXT: {{^}}3{{$}}

define ptr @f() presplitcoroutine noinline optnone {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %half = insertvalue { ptr, i64 } poison, ptr %x, 0
  %slice = insertvalue { ptr, i64 } %half, i64 1, 1
  %lanes = insertelement <2 x ptr> zeroinitializer, ptr %x, i32 1
  %bits = ptrtoint ptr %x to i64
  %tagged = or i64 %bits, 1
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %first = extractvalue { ptr, i64 } %slice, 0
  call void @show.and.bump(ptr %first)
  %lane = extractelement <2 x ptr> %lanes, i32 1
  call void @show.and.bump(ptr %lane)
  %plain = and i64 %tagged, -2
  %pointer = inttoptr i64 %plain to ptr
  call void @show.and.bump(ptr %pointer)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @show.and.bump(ptr %x) noinline {
  %v = load i32, ptr %x
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  %next = add i32 %v, 1
  store i32 %next, ptr %x
  ret void
}

define i32 @main() {
  %handle = call ptr @f()
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}

@format = private constant [4 x i8] c"%d\0A\00"

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
