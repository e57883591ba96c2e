; A 64-byte-aligned local lives in a frame from an allocator that honours coro.align.
; Its address must be aligned and the same before and after the suspend.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: before off by 0
; CHECK-NEXT: after off by 0 same 1

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@kept = global ptr null
@msg.before.off.by = private constant [19 x i8] c"before off by %ld\0A\00"
@msg.after.off.by = private constant [26 x i8] c"after off by %ld same %d\0A\00"

define i64 @misalignment(ptr %p, i64 %to) noinline {
  store volatile ptr %p, ptr @kept
  %bits = load volatile i64, ptr @kept
  %r = urem i64 %bits, %to
  ret i64 %r
}

define void @keep(ptr %p) noinline {
  store volatile ptr %p, ptr @kept
  ret void
}

define ptr @job() presplitcoroutine noinline {
entry:
  %tag = alloca i8
  %line = alloca [64 x i8], align 64
  %id = call token @llvm.coro.id(i32 64, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %align = call i64 @llvm.coro.align.i64()
  %size.up = add i64 %size, 63
  %size.round = and i64 %size.up, -64
  %align.small = icmp ult i64 %align, 64
  %align.use = select i1 %align.small, i64 64, i64 %align
  %mem = call ptr @aligned_alloc(i64 %align.use, i64 %size.round)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @keep(ptr %tag)
  %off0 = call i64 @misalignment(ptr %line, i64 64)
  call i32 (ptr, ...) @printf(ptr @msg.before.off.by, i64 %off0)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %earlier = load volatile ptr, ptr @kept
  %same = icmp eq ptr %earlier, %line
  %same.i = zext i1 %same to i32
  %off1 = call i64 @misalignment(ptr %line, i64 64)
  call i32 (ptr, ...) @printf(ptr @msg.after.off.by, i64 %off1, i32 %same.i)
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

declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare i64 @llvm.coro.align.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
