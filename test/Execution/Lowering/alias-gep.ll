; A field address is computed before coro.begin and written after it. The write must
; land in the copy of the local that is read after the suspend.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: pair 1 2

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@msg.pair = private constant [12 x i8] c"pair %d %d\0A\00"

define ptr @job(i32 %v) presplitcoroutine noinline {
entry:
  %pair = alloca { i32, i32 }
  %second = getelementptr { i32, i32 }, ptr %pair, i32 0, i32 1
  store i32 1, ptr %pair
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i32 %v, ptr %second
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @show(ptr %pair)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define void @show(ptr %pair) noinline {
  %p = getelementptr i32, ptr %pair, i32 1
  %a = load i32, ptr %pair
  %b = load i32, ptr %p
  call i32 (ptr, ...) @printf(ptr @msg.pair, i32 %a, i32 %b)
  ret void
}

define i32 @main() {
  %h = call ptr @job(i32 2)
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
