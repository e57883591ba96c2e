; An alloca of run-time size, bracketed by stacksave and stackrestore as the inliner
; leaves it, is passed to a callee and is dead before the next suspend.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: last element 37

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@kept = global ptr null
@msg.last.element = private constant [17 x i8] c"last element %d\0A\00"

define void @keep(ptr %p) noinline {
  store volatile ptr %p, ptr @kept
  ret void
}

define i32 @opaque(i32 %v) noinline {
  store volatile i32 %v, ptr @cell
  %r = load volatile i32, ptr @cell
  ret i32 %r
}

define void @fill(ptr %p, i32 %count) noinline {
  call void @keep(ptr %p)
  %top = sub i32 %count, 1
  %last = getelementptr i32, ptr %p, i32 %top
  store i32 %count, ptr %last
  ret void
}

define ptr @job(i32 %count) presplitcoroutine noinline {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %sp = call ptr @llvm.stacksave.p0()
  %row = alloca i32, i32 %count
  call void @fill(ptr %row, i32 %count)
  %top = sub i32 %count, 1
  %last = getelementptr i32, ptr %row, i32 %top
  %v = load i32, ptr %last
  call void @llvm.stackrestore.p0(ptr %sp)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %again  i8 1, label %release ]
again:
  call i32 (ptr, ...) @printf(ptr @msg.last.element, i32 %v)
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
  %count = call i32 @opaque(i32 37)
  %h = call ptr @job(i32 %count)
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.resume(ptr %h)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
