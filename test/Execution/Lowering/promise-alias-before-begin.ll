; The address of a promise field is computed before coro.id and written after coro.begin.
; The coroutine never reads the field; only the caller does, through coro.promise.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: state 19
; CHECK-NEXT: state -1

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@msg.state = private constant [10 x i8] c"state %d\0A\00"

define ptr @job(i32 %v) presplitcoroutine noinline {
entry:
  %promise = alloca { i32, i32 }, align 4
  %state = getelementptr { i32, i32 }, ptr %promise, i32 0, i32 1
  %id = call token @llvm.coro.id(i32 16, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i32 %v, ptr %state
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  store i32 -1, ptr %state
  %s1 = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %s1, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define void @show(ptr %h) noinline {
  %p = call ptr @llvm.coro.promise(ptr %h, i32 4, i1 false)
  %state = getelementptr { i32, i32 }, ptr %p, i32 0, i32 1
  %v = load i32, ptr %state
  call i32 (ptr, ...) @printf(ptr @msg.state, i32 %v)
  ret void
}

define i32 @main() {
  %h = call ptr @job(i32 19)
  call void @show(ptr %h)
  call void @llvm.coro.resume(ptr %h)
  call void @show(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
