; An escaped local has lifetime.end on one path only. On the other path it is used
; during and after a suspend purely through the escaped pointer.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: note 8

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@kept = global ptr null
@msg.note = private constant [9 x i8] c"note %d\0A\00"

define void @keep(ptr %p) noinline {
  store volatile ptr %p, ptr @kept
  ret void
}

define ptr @job(i1 %quick) presplitcoroutine noinline {
entry:
  %note = alloca i32
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @llvm.lifetime.start.p0(ptr %note)
  store i32 1, ptr %note
  call void @keep(ptr %note)
  br i1 %quick, label %early, label %wait
early:
  call void @llvm.lifetime.end.p0(ptr %note)
  br label %release
wait:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %p = load volatile ptr, ptr @kept
  %v = load i32, ptr %p
  call i32 (ptr, ...) @printf(ptr @msg.note, i32 %v)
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
  %a = call ptr @job(i1 true)
  %h = call ptr @job(i1 false)
  %p = load volatile ptr, ptr @kept
  store i32 8, ptr %p
  call void @llvm.coro.resume(ptr %h)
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
