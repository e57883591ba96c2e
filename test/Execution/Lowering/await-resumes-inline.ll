; The await_suspend step resumes the coroutine to its end before it returns true. All
; state must be in the frame by then, and the returned flag must not be stored there.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: got 70 local 5
; CHECK-NEXT: back in await
; CHECK-NEXT: got 0 local 5

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@msg.back.in.await = private constant [14 x i8] c"back in await\00"
@msg.got.local = private constant [17 x i8] c"got %d local %d\0A\00"

define i32 @opaque(i32 %v) noinline {
  store volatile i32 %v, ptr @cell
  %r = load volatile i32, ptr @cell
  ret i32 %r
}

define i1 @finish_now(ptr %awaiter, ptr %h) {
  %v = load i32, ptr %awaiter
  %really = icmp ne i32 %v, 0
  br i1 %really, label %run, label %decline
run:
  store i32 70, ptr %awaiter
  call void @llvm.coro.resume(ptr %h)
  call i32 @puts(ptr @msg.back.in.await)
  ret i1 true
decline:
  ret i1 false
}

define ptr @job(i32 %mode) presplitcoroutine noinline {
entry:
  %awaiter = alloca i32
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %local = call i32 @opaque(i32 5)
  store i32 %mode, ptr %awaiter
  %save = call token @llvm.coro.save(ptr null)
  %stay = call i1 @llvm.coro.await.suspend.bool(ptr %awaiter, ptr %hdl, ptr @finish_now)
  br i1 %stay, label %wait, label %ready
wait:
  %s1 = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s1, label %out [ i8 0, label %ready  i8 1, label %release ]
ready:
  %got = load i32, ptr %awaiter
  call i32 (ptr, ...) @printf(ptr @msg.got.local, i32 %got, i32 %local)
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
  %a = call ptr @job(i32 1)
  %b = call ptr @job(i32 0)
  call void @llvm.coro.resume(ptr %a)
  call void @llvm.coro.resume(ptr %b)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare i1 @llvm.coro.await.suspend.bool(ptr, ptr, ptr)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
