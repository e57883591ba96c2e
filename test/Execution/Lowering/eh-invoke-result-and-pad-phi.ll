; Results of invokes cross a suspend, and so do a phi in a landing pad shared by two
; invokes and the landing pad's own value. The phi's inputs come from before a suspend.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: results 10 20
; CHECK-NEXT: caught 10 knowing 500
; CHECK-NEXT: caught 20 knowing 10

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell = global i32 0
@_ZTIi = external constant ptr
@msg.results = private constant [15 x i8] c"results %d %d\0A\00"
@msg.caught.knowing = private constant [22 x i8] c"caught %d knowing %d\0A\00"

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

define i32 @opaque(i32 %v) noinline {
  store volatile i32 %v, ptr @cell
  %r = load volatile i32, ptr @cell
  ret i32 %r
}

define ptr @job(i32 %fail.at) presplitcoroutine noinline personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %mark = call i32 @opaque(i32 500)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %one  i8 1, label %release ]
one:
  %fail1 = icmp eq i32 %fail.at, 1
  %x = invoke i32 @raise_if(i1 %fail1, i32 10) to label %pause unwind label %pad
pause:
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %two  i8 1, label %release ]
two:
  %fail2 = icmp eq i32 %fail.at, 2
  %y = invoke i32 @raise_if(i1 %fail2, i32 20) to label %fine unwind label %pad
fine:
  call i32 (ptr, ...) @printf(ptr @msg.results, i32 %x, i32 %y)
  br label %finish
pad:
  %known = phi i32 [ %mark, %one ], [ %x, %two ]
  %lp = landingpad { ptr, i32 } catch ptr @_ZTIi
  %s2 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s2, label %out [ i8 0, label %handle  i8 1, label %handle ]
handle:
  %exn = extractvalue { ptr, i32 } %lp, 0
  %obj = call ptr @__cxa_begin_catch(ptr %exn)
  %code = load i32, ptr %obj
  call void @__cxa_end_catch()
  call i32 (ptr, ...) @printf(ptr @msg.caught.knowing, i32 %code, i32 %known)
  br label %finish
finish:
  %s3 = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %s3, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define void @drive(i32 %fail.at) noinline {
entry:
  %h = call ptr @job(i32 %fail.at)
  br label %loop
loop:
  call void @llvm.coro.resume(ptr %h)
  %done = call i1 @llvm.coro.done(ptr %h)
  br i1 %done, label %end, label %loop
end:
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

define i32 @main() {
  call void @drive(i32 0)
  call void @drive(i32 1)
  call void @drive(i32 2)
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
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr)
