; Two coroutines pass control to each other two thousand times each by symmetric transfer.
; Every transfer must be a real tail call, or the stack overflows.
;
; RUN: lli --max-depth=16 %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli --max-depth=16 | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli --max-depth=16 | %{check}
;
; CHECK: hits 4000

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@players = global [2 x ptr] zeroinitializer
@hits = global i32 0
@msg.hits = private constant [9 x i8] c"hits %d\0A\00"

define ptr @pick_partner(ptr %slot, ptr %h) {
  %next = load ptr, ptr %slot
  ret ptr %next
}

define ptr @player(i32 %partner) presplitcoroutine noinline {
entry:
  %scratch = alloca i32
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %slot = getelementptr [2 x ptr], ptr @players, i32 0, i32 %partner
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %loop  i8 1, label %release ]
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %pass ]
  %more = icmp ult i32 %i, 2000
  br i1 %more, label %pass, label %finish
pass:
  call void @llvm.lifetime.start.p0(ptr %scratch)
  store volatile i32 %i, ptr %scratch
  call void @llvm.lifetime.end.p0(ptr %scratch)
  %old = load i32, ptr @hits
  %new = add i32 %old, 1
  store i32 %new, ptr @hits
  %next = add i32 %i, 1
  %save = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.handle(ptr %slot, ptr %hdl, ptr @pick_partner)
  %s1 = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s1, label %out [ i8 0, label %loop  i8 1, label %release ]
finish:
  %s2 = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %s2, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define i32 @main() {
  %a = call ptr @player(i32 1)
  %b = call ptr @player(i32 0)
  %slot.b = getelementptr ptr, ptr @players, i32 1
  store ptr %a, ptr @players
  store ptr %b, ptr %slot.b
  call void @llvm.coro.resume(ptr %a)
  %hits = load i32, ptr @hits
  call i32 (ptr, ...) @printf(ptr @msg.hits, i32 %hits)
  call void @llvm.coro.destroy(ptr %a)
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
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
