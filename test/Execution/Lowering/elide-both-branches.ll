; Every path through the caller destroys the coroutine, but no single destroy
; dominates the return.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: counter leaves 1
; CHECK-NEXT: counter leaves 2
; CHECK-NEXT: counter stops at 3
; CHECK-NEXT: long way
; CHECK-NEXT: counter stops at 1
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@frames_allocated = global i32 0
@frames_freed = global i32 0
@msg.long.way = private constant [9 x i8] c"long way\00"
@msg.counter.leaves = private constant [19 x i8] c"counter leaves %d\0A\00"
@msg.counter.stops.at = private constant [21 x i8] c"counter stops at %d\0A\00"
@msg.outstanding = private constant [16 x i8] c"outstanding %d\0A\00"

define void @balance() noinline {
  %a = load i32, ptr @frames_allocated
  %f = load i32, ptr @frames_freed
  %d = sub i32 %a, %f
  call i32 (ptr, ...) @printf(ptr @msg.outstanding, i32 %d)
  ret void
}

define void @frame_delete(ptr %p) noinline {
  %old = load i32, ptr @frames_freed
  %new = add i32 %old, 1
  store i32 %new, ptr @frames_freed
  call void @free(ptr %p)
  ret void
}

define ptr @frame_new(i64 %size) noinline {
  %old = load i32, ptr @frames_allocated
  %new = add i32 %old, 1
  store i32 %new, ptr @frames_allocated
  %p = call ptr @malloc(i64 %size)
  ret ptr %p
}

define i32 @opaque(i32 %v) noinline {
  store volatile i32 %v, ptr @cell
  %r = load volatile i32, ptr @cell
  ret i32 %r
}

define ptr @counter(i32 %first) presplitcoroutine {
entry:
  %promise = alloca i32, align 4
  %id = call token @llvm.coro.id(i32 16, ptr %promise, ptr null, ptr null)
  %need = call i1 @llvm.coro.alloc(token %id)
  br i1 %need, label %allocate, label %start
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @frame_new(i64 %size)
  br label %start
start:
  %mem = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br label %loop
loop:
  %n = phi i32 [ %first, %start ], [ %next, %again ]
  store i32 %n, ptr %promise
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %again  i8 1, label %stop ]
again:
  call i32 (ptr, ...) @printf(ptr @msg.counter.leaves, i32 %n)
  %next = add i32 %n, 1
  br label %loop
stop:
  call i32 (ptr, ...) @printf(ptr @msg.counter.stops.at, i32 %n)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  %on.heap = icmp ne ptr %dead, null
  br i1 %on.heap, label %delete, label %out
delete:
  call void @frame_delete(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define void @user(i1 %long) noinline {
entry:
  %h = call ptr @counter(i32 1)
  br i1 %long, label %twice, label %once
twice:
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  call i32 @puts(ptr @msg.long.way)
  br label %join
once:
  call void @llvm.coro.destroy(ptr %h)
  %x = call i32 @opaque(i32 0)
  br label %join
join:
  ret void
}

define i32 @main() {
  call void @user(i1 true)
  call void @user(i1 false)
  call void @balance()
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
