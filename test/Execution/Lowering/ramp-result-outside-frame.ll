; As ramp-result-after-end, but the local carries coro.outside.frame metadata, and a
; ramp-only block guarded by coro.is_in_ramp reads it after the frame is freed.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: suspended with 64
; CHECK-NEXT: finished with 65

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@kept = global ptr null
@msg.suspended.with = private constant [19 x i8] c"suspended with %d\0A\00"
@msg.finished.with = private constant [18 x i8] c"finished with %d\0A\00"

define void @keep(ptr %p) noinline {
  store volatile ptr %p, ptr @kept
  ret void
}

define void @build(ptr %result, i32 %v) noinline {
  call void @keep(ptr %result)
  store i32 %v, ptr %result
  ret void
}

define i32 @job(i1 %wait, ptr %handle.out) presplitcoroutine noinline {
entry:
  %result = alloca i32, !coro.outside.frame !{}
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @build(ptr %result, i32 64)
  br i1 %wait, label %pause, label %release
pause:
  store ptr %hdl, ptr %handle.out
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  %in.ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in.ramp, label %ramp.only, label %out
ramp.only:
  %v = load i32, ptr %result
  %v1 = add i32 %v, 1
  call void @build(ptr %result, i32 %v1)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  %r = load i32, ptr %result
  ret i32 %r
}

define i32 @main() {
  %slot = alloca ptr
  %a = call i32 @job(i1 true, ptr %slot)
  call i32 (ptr, ...) @printf(ptr @msg.suspended.with, i32 %a)
  %h = load ptr, ptr %slot
  call void @llvm.coro.resume(ptr %h)
  %b = call i32 @job(i1 false, ptr %slot)
  call i32 (ptr, ...) @printf(ptr @msg.finished.with, i32 %b)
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
declare i1 @llvm.coro.is_in_ramp()
declare void @llvm.coro.resume(ptr)
