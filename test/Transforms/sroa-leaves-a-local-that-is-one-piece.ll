; What the final suspend reads depends on where an exception came, so %step cannot become a value.
; There is nothing to split either.
; RUN: opt -S -passes=sroa %s | FileCheck %s

; CHECK: %step = alloca i32

define ptr @f() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %step = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %first = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %first, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  store i32 1, ptr %step
  invoke void @work() to label %worked unwind label %leave
worked:
  store i32 2, ptr %step
  %how = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %how, label %out [ i8 1, label %destroyed ]
leave:
  %pad = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %pad
destroyed:
  %last = load i32, ptr %step
  call void @print(i32 %last)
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
declare void @print(i32)
declare void @work()
declare i32 @__gxx_personality_v0(...)
