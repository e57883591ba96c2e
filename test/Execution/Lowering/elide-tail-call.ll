; A call marked tail receives a pointer into the frame. Once the frame is on the
; caller's stack the marker is a lie and has to go.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: promise holds 6
; CHECK-NEXT: counter leaves 6
; CHECK-NEXT: promise holds 7
; CHECK-NEXT: counter stops at 7
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@frames_allocated = global i32 0
@frames_freed = global i32 0
@msg.promise.holds = private constant [18 x i8] c"promise holds %d\0A\00"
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

define void @show(ptr %p) noinline {
  %v = load i32, ptr %p
  call i32 (ptr, ...) @printf(ptr @msg.promise.holds, i32 %v)
  ret void
}

define void @user() noinline {
  %h = call ptr @counter(i32 6)
  %p = call ptr @llvm.coro.promise(ptr %h, i32 4, i1 false)
  tail call void @show(ptr %p)
  call void @llvm.coro.resume(ptr %h)
  tail call void @show(ptr %p)
  tail call void @llvm.coro.destroy(ptr %h)
  ret void
}

define i32 @main() {
  call void @user()
  call void @balance()
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
