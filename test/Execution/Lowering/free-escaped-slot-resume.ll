; A local whose address escapes is changed from outside during a suspend, so it
; cannot be promoted. The resume path reads it by name after freeing the frame.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: mailbox 55

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@kept = global ptr null
@msg.mailbox = private constant [12 x i8] c"mailbox %d\0A\00"

define void @keep(ptr %p) noinline {
  store volatile ptr %p, ptr @kept
  ret void
}

define ptr @job() presplitcoroutine noinline {
entry:
  %mailbox = alloca i32
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i32 0, ptr %mailbox
  call void @keep(ptr %mailbox)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %gone = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %gone)
  %late = load i32, ptr %mailbox
  call i32 (ptr, ...) @printf(ptr @msg.mailbox, i32 %late)
  br label %out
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
  %box = load volatile ptr, ptr @kept
  store i32 55, ptr %box
  call void @llvm.coro.resume(ptr %h)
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
declare void @llvm.coro.resume(ptr)
