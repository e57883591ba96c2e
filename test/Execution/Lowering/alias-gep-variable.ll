; An element address with a run-time index is computed before coro.begin and used
; both before and after it, so the alias has no constant offset.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: was 2
; CHECK-NEXT: row 1 50 3

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@msg.was = private constant [8 x i8] c"was %d\0A\00"
@msg.row = private constant [14 x i8] c"row %d %d %d\0A\00"

define ptr @job(i32 %index) presplitcoroutine noinline {
entry:
  %row = alloca [3 x i32]
  store [3 x i32] [i32 1, i32 2, i32 3], ptr %row
  %chosen = getelementptr [3 x i32], ptr %row, i32 0, i32 %index
  %old = load i32, ptr %chosen
  call i32 (ptr, ...) @printf(ptr @msg.was, i32 %old)
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i32 50, ptr %chosen
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %p1 = getelementptr i32, ptr %row, i32 1
  %p2 = getelementptr i32, ptr %row, i32 2
  %a = load i32, ptr %row
  %b = load i32, ptr %p1
  %c = load i32, ptr %p2
  call i32 (ptr, ...) @printf(ptr @msg.row, i32 %a, i32 %b, i32 %c)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define i32 @main() {
  %h = call ptr @job(i32 1)
  call void @llvm.coro.resume(ptr %h)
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
