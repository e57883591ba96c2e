; Two locals have separate lifetimes on the resume path, but on the destroy path the
; second starts while the first is alive. They cannot share a frame slot.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: holds 1
; CHECK-NEXT: holds 2
; CHECK-NEXT: holds 1
; CHECK-NEXT: holds 3

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@msg.holds = private constant [11 x i8] c"holds %ld\0A\00"

define void @fill(ptr %p, i64 %v) noinline {
  store i64 %v, ptr %p
  ret void
}

define void @show(ptr %p) noinline {
  %v = load i64, ptr %p
  call i32 (ptr, ...) @printf(ptr @msg.holds, i64 %v)
  ret void
}

define ptr @job() presplitcoroutine noinline {
entry:
  %first = alloca i64
  %second = alloca i64
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @llvm.lifetime.start.p0(ptr %first)
  call void @fill(ptr %first, i64 1)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %cancelled ]
woken:
  call void @show(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @fill(ptr %second, i64 2)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %last  i8 1, label %last ]
cancelled:
  call void @llvm.lifetime.start.p0(ptr %second)
  call void @fill(ptr %second, i64 3)
  call void @show(ptr %first)
  call void @llvm.lifetime.end.p0(ptr %first)
  br label %last
last:
  call void @show(ptr %second)
  call void @llvm.lifetime.end.p0(ptr %second)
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
  %a = call ptr @job()
  %b = call ptr @job()
  call void @llvm.coro.resume(ptr %a)
  call void @llvm.coro.resume(ptr %a)
  call void @llvm.coro.destroy(ptr %b)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
