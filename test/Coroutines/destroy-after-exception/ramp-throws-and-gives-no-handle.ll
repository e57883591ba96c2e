; Nobody can ask this coroutine whether it is done once its ramp has thrown, so the oracle does not.
; RUN: corolit verify %s | FileCheck %s

; CHECK: default<O0>: same
; CHECK: default<O2>: same

define ptr @f() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @work() to label %last unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %e
last:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %out [ i8 0, label %never  i8 1, label %release ]
never:
  unreachable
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
declare void @work()
declare i32 @__gxx_personality_v0(...)
