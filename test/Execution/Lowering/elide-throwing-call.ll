; The handle is published, then a plain call throws past the only destroy. The
; catcher goes on using two such coroutines after their creator's stack frame is gone.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: counter leaves 3
; CHECK-NEXT: counter stops at 4
; CHECK-NEXT: counter stops at 30
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@kept = global ptr null
@frames_allocated = global i32 0
@frames_freed = global i32 0
@_ZTIi = external constant ptr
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

define i32 @raise_if(i1 %raise, i32 %v) noinline {
entry:
  br i1 %raise, label %throw, label %fine
throw:
  %box = call ptr @__cxa_allocate_exception(i64 4)
  store i32 %v, ptr %box
  call void @__cxa_throw(ptr %box, ptr @_ZTIi, ptr null)
  unreachable
fine:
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

define void @user(i32 %first, i1 %fail) noinline {
  %h = call ptr @counter(i32 %first)
  store volatile ptr %h, ptr @kept
  %x = call i32 @raise_if(i1 %fail, i32 1)
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

define ptr @rescue(i32 %first) noinline personality ptr @__gxx_personality_v0 {
entry:
  invoke void @user(i32 %first, i1 true) to label %nothing unwind label %caught
caught:
  %lp = landingpad { ptr, i32 } catch ptr @_ZTIi
  %exn = extractvalue { ptr, i32 } %lp, 0
  %obj = call ptr @__cxa_begin_catch(ptr %exn)
  call void @__cxa_end_catch()
  %h = load volatile ptr, ptr @kept
  ret ptr %h
nothing:
  ret ptr null
}

define i32 @main() {
  %a = call ptr @rescue(i32 3)
  %b = call ptr @rescue(i32 30)
  call void @llvm.coro.resume(ptr %a)
  call void @llvm.coro.destroy(ptr %a)
  call void @llvm.coro.destroy(ptr %b)
  call void @balance()
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
