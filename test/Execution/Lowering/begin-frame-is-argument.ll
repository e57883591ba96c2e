; A switched-resume coroutine is placed in memory that its caller passes in, so the
; frame pointer is a ramp argument. The argument is also used after a suspend.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: woken with 77
; CHECK-NEXT: own arena 1

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@msg.woken.with = private constant [15 x i8] c"woken with %d\0A\00"
@msg.own.arena = private constant [14 x i8] c"own arena %d\0A\00"

define i32 @opaque(i32 %v) noinline {
  store volatile i32 %v, ptr @cell
  %r = load volatile i32, ptr @cell
  ret i32 %r
}

define ptr @job(ptr %arena, i32 %n) presplitcoroutine noinline {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %arena)
  %v = call i32 @opaque(i32 %n)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call i32 (ptr, ...) @printf(ptr @msg.woken.with, i32 %v)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  %same = icmp eq ptr %dead, %arena
  %same.i = zext i1 %same to i32
  call i32 (ptr, ...) @printf(ptr @msg.own.arena, i32 %same.i)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define i32 @main() {
  %arena = alloca [256 x i8], align 16
  %h = call ptr @job(ptr %arena, i32 77)
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  ret i32 0
}

declare i32 @printf(ptr, ...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
