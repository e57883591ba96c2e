; The await_suspend step destroys the coroutine and then names another one to run.
; Nothing may touch the first frame after that step starts, in the ramp or in resume.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: cancelled 1
; CHECK-NEXT: destroyed in await
; CHECK-NEXT: cancelled 2
; CHECK-NEXT: destroyed in await

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@msg.destroyed.in.await = private constant [19 x i8] c"destroyed in await\00"
@msg.wrongly.resumed = private constant [16 x i8] c"wrongly resumed\00"
@msg.cancelled = private constant [14 x i8] c"cancelled %d\0A\00"

define ptr @destroy_then_switch(ptr %awaiter, ptr %h) {
  %next = load ptr, ptr %awaiter
  call void @llvm.coro.destroy(ptr %h)
  call i32 @puts(ptr @msg.destroyed.in.await)
  ret ptr %next
}

define ptr @job(i1 %wait.first, i32 %tag) presplitcoroutine noinline {
entry:
  %awaiter = alloca ptr
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br i1 %wait.first, label %wait, label %leave
wait:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %leave  i8 1, label %cancelled ]
leave:
  %noop = call ptr @llvm.coro.noop()
  store ptr %noop, ptr %awaiter
  %save = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.handle(ptr %awaiter, ptr %hdl, ptr @destroy_then_switch)
  %s1 = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s1, label %out [ i8 0, label %never  i8 1, label %cancelled ]
never:
  call i32 @puts(ptr @msg.wrongly.resumed)
  br label %release
cancelled:
  call i32 (ptr, ...) @printf(ptr @msg.cancelled, i32 %tag)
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
  %a = call ptr @job(i1 false, i32 1)
  %b = call ptr @job(i1 true, i32 2)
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
declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare ptr @llvm.coro.noop()
