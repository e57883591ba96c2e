; A 1024-byte buffer is used before and after the suspend, but is wholly overwritten
; before each use and never escapes, so nothing in it has to survive.
; 24 bytes are enough: two function pointers and one 4-byte value.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: stamped 1
; CHECK-NEXT: stamped 2

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@page = global [1024 x i8] zeroinitializer
@msg.stamped = private constant [12 x i8] c"stamped %d\0A\00"

define void @stamp(ptr captures(none) %p, i32 %v) noinline {
  store volatile i32 %v, ptr %p
  %back = load volatile i32, ptr %p
  call i32 (ptr, ...) @printf(ptr @msg.stamped, i32 %back)
  ret void
}

define ptr @job(i32 %v) presplitcoroutine noinline {
entry:
  %buffer = alloca [1024 x i8], align 4
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @llvm.lifetime.start.p0(ptr %buffer)
  call void @llvm.memcpy.p0.p0.i64(ptr %buffer, ptr @page, i64 1024, i1 false)
  call void @stamp(ptr %buffer, i32 1)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %done ]
woken:
  call void @llvm.memcpy.p0.p0.i64(ptr %buffer, ptr @page, i64 1024, i1 false)
  call void @stamp(ptr %buffer, i32 %v)
  br label %done
done:
  call void @llvm.lifetime.end.p0(ptr %buffer)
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
  %h = call ptr @job(i32 2)
  call void @llvm.coro.resume(ptr %h)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
