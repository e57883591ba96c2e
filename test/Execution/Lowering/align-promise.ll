; The promise needs 64-byte alignment. coro.promise must find it from the handle and
; find the handle from it, knowing only the alignment.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: outside 41 off by 0
; CHECK-NEXT: inside 42 3

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell64 = global i64 0
@kept = global ptr null
@msg.inside = private constant [16 x i8] c"inside %ld %ld\0A\00"
@msg.outside.off.by = private constant [24 x i8] c"outside %ld off by %ld\0A\00"

define i64 @misalignment(ptr %p, i64 %to) noinline {
  store volatile ptr %p, ptr @kept
  %bits = load volatile i64, ptr @kept
  %r = urem i64 %bits, %to
  ret i64 %r
}

define i64 @wide(i64 %v) noinline {
  store volatile i64 %v, ptr @cell64
  %r = load volatile i64, ptr @cell64
  ret i64 %r
}

define ptr @job() presplitcoroutine noinline {
entry:
  %promise = alloca i64, align 64
  %id = call token @llvm.coro.id(i32 64, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %align = call i64 @llvm.coro.align.i64()
  %size.up = add i64 %size, 63
  %size.round = and i64 %size.up, -64
  %align.small = icmp ult i64 %align, 64
  %align.use = select i1 %align.small, i64 64, i64 %align
  %mem = call ptr @aligned_alloc(i64 %align.use, i64 %size.round)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %v = call i64 @wide(i64 3)
  store i64 41, ptr %promise
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %p = load i64, ptr %promise
  call i32 (ptr, ...) @printf(ptr @msg.inside, i64 %p, i64 %v)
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
  %p = call ptr @llvm.coro.promise(ptr %h, i32 64, i1 false)
  %off = call i64 @misalignment(ptr %p, i64 64)
  %v = load i64, ptr %p
  call i32 (ptr, ...) @printf(ptr @msg.outside.off.by, i64 %v, i64 %off)
  store i64 42, ptr %p
  %again = load volatile ptr, ptr @kept
  %back = call ptr @llvm.coro.promise(ptr %again, i32 64, i1 true)
  call void @llvm.coro.resume(ptr %back)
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
declare ptr @llvm.coro.promise(ptr, i32, i1)
