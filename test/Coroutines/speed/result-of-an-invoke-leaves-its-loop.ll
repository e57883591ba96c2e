; The edge on which the value comes into being is also the way out of its loop.
; RUN: opt -S -passes='coro-split<pack>,mem2reg' %s | FileCheck %s

; CHECK-LABEL: define ptr @f(
; CHECK: store i32 %v,

define ptr @f() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %retry
retry:
  %v = invoke i32 @may_get() to label %wait unwind label %failed
failed:
  %thrown = landingpad { ptr, i32 } catch ptr null
  br label %retry
wait:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @use(i32 %v)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
declare i32 @may_get()
declare i32 @__gxx_personality_v0(...)
