; Eight values are combined before the suspend and only the result is used after it.
; Recomputing the result later would keep all eight alive.
; 32 bytes are enough: two function pointers, the result and the index.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: before 255
; CHECK-NEXT: after 255

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell64 = global i64 0
@msg.before = private constant [12 x i8] c"before %ld\0A\00"
@msg.after = private constant [11 x i8] c"after %ld\0A\00"

define i64 @wide(i64 %v) noinline {
  store volatile i64 %v, ptr @cell64
  %r = load volatile i64, ptr @cell64
  ret i64 %r
}

define ptr @job() presplitcoroutine noinline {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %v0 = call i64 @wide(i64 1)
  %v1 = call i64 @wide(i64 2)
  %v2 = call i64 @wide(i64 4)
  %v3 = call i64 @wide(i64 8)
  %v4 = call i64 @wide(i64 16)
  %v5 = call i64 @wide(i64 32)
  %v6 = call i64 @wide(i64 64)
  %v7 = call i64 @wide(i64 128)
  %t1 = add i64 %v0, %v1
  %t2 = add i64 %t1, %v2
  %t3 = add i64 %t2, %v3
  %t4 = add i64 %t3, %v4
  %t5 = add i64 %t4, %v5
  %t6 = add i64 %t5, %v6
  %t7 = add i64 %t6, %v7
  call i32 (ptr, ...) @printf(ptr @msg.before, i64 %t7)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call i32 (ptr, ...) @printf(ptr @msg.after, i64 %t7)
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
  %h = call ptr @job()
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
