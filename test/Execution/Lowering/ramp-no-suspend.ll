; A coroutine with no suspend point at all still has a working promise, and a local
; that is read after coro.end. Whatever was allocated is freed.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: parameter 21
; CHECK-NEXT: result 42
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@frames_allocated = global i32 0
@frames_freed = global i32 0
@msg.parameter = private constant [14 x i8] c"parameter %d\0A\00"
@msg.result = private constant [11 x i8] c"result %d\0A\00"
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

define i32 @job(i32 %n) presplitcoroutine noinline {
entry:
  %promise = alloca i32, align 4
  %param = alloca i32
  store i32 %n, ptr %param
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
  store i32 0, ptr %promise
  call void @deliver(ptr %hdl, ptr %param)
  %result = load i32, ptr %promise
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  %on.heap = icmp ne ptr %dead, null
  br i1 %on.heap, label %delete, label %out
delete:
  call void @frame_delete(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  %late = load i32, ptr %param
  call i32 (ptr, ...) @printf(ptr @msg.parameter, i32 %late)
  ret i32 %result
}

define void @deliver(ptr %h, ptr %from) noinline {
  %p = call ptr @llvm.coro.promise(ptr %h, i32 4, i1 false)
  %v = load i32, ptr %from
  %twice = mul i32 %v, 2
  store i32 %twice, ptr %p
  ret void
}

define i32 @main() {
  %r = call i32 @job(i32 21)
  call i32 (ptr, ...) @printf(ptr @msg.result, i32 %r)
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
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare ptr @llvm.coro.promise(ptr, i32, i1)
