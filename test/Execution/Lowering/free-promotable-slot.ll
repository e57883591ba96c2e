; A plain scalar local holds a value across a suspend and is read after the
; frame memory has been freed, once on the resume path and once on the destroy path.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: ticket 107
; CHECK-NEXT: ticket 8

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@msg.ticket = private constant [11 x i8] c"ticket %d\0A\00"

define i32 @opaque(i32 %v) noinline {
  store volatile i32 %v, ptr @cell
  %r = load volatile i32, ptr @cell
  ret i32 %r
}

define ptr @job(i32 %seed) presplitcoroutine noinline {
entry:
  %ticket = alloca i32
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %t = call i32 @opaque(i32 %seed)
  store i32 %t, ptr %ticket
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %old = load i32, ptr %ticket
  %new = add i32 %old, 100
  store i32 %new, ptr %ticket
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  %late = load i32, ptr %ticket
  call i32 (ptr, ...) @printf(ptr @msg.ticket, i32 %late)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define i32 @main() {
  %a = call ptr @job(i32 7)
  %b = call ptr @job(i32 8)
  call void @llvm.coro.resume(ptr %a)
  call void @llvm.coro.destroy(ptr %b)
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
declare void @llvm.coro.destroy(ptr)
