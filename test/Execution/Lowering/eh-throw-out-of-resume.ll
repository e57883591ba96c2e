; An exception leaves the resume function through an unwinding coro.end. The coroutine
; then counts as done, and destroy takes the final suspend's path, not the last one's.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: unwinding
; CHECK-NEXT: caught 13
; CHECK-NEXT: done 1
; CHECK-NEXT: destroyed at final suspend

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@_ZTIi = external constant ptr
@msg.unwinding = private constant [10 x i8] c"unwinding\00"
@msg.destroyed.at.first = private constant [27 x i8] c"destroyed at first suspend\00"
@msg.destroyed.at.final = private constant [27 x i8] c"destroyed at final suspend\00"
@msg.caught = private constant [11 x i8] c"caught %d\0A\00"
@msg.done = private constant [9 x i8] c"done %d\0A\00"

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

define ptr @job() presplitcoroutine noinline personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %early ]
woken:
  %v = invoke i32 @raise_if(i1 true, i32 13) to label %finish unwind label %escape
finish:
  %s1 = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %s1, label %out [ i8 0, label %never  i8 1, label %late ]
never:
  unreachable
escape:
  %lp = landingpad { ptr, i32 } cleanup
  call i32 @puts(ptr @msg.unwinding)
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %lp
early:
  call i32 @puts(ptr @msg.destroyed.at.first)
  br label %release
late:
  call i32 @puts(ptr @msg.destroyed.at.final)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  %h = call ptr @job()
  invoke void @llvm.coro.resume(ptr %h) to label %after unwind label %caught
caught:
  %lp = landingpad { ptr, i32 } catch ptr @_ZTIi
  %exn = extractvalue { ptr, i32 } %lp, 0
  %obj = call ptr @__cxa_begin_catch(ptr %exn)
  %code = load i32, ptr %obj
  call i32 (ptr, ...) @printf(ptr @msg.caught, i32 %code)
  call void @__cxa_end_catch()
  br label %after
after:
  %done = call i1 @llvm.coro.done(ptr %h)
  %done.i = zext i1 %done to i32
  call i32 (ptr, ...) @printf(ptr @msg.done, i32 %done.i)
  call void @llvm.coro.destroy(ptr %h)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr)
