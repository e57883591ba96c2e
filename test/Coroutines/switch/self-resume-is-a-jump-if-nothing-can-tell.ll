; A coroutine that resumes itself goes on at once, unless the outer call would act otherwise than
; the inner one: on an older value, or on an exception.
; RUN: opt -S -O0 %s | FileCheck %s --implicit-check-not='define {{.*}}@jumps.resume'

; CHECK-DAG: define {{.*}}@shows_its_own_turn.resume(
; CHECK-DAG: define {{.*}}@catches.resume(
; CHECK-DAG: define {{.*}}@unwinds.resume(

define ptr @jumps() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  %how = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %how, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @print(i32 1)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr null
}

define ptr @shows_its_own_turn() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %woken ]
  %next = add i32 %turn, 1
  %is.last = icmp eq i32 %turn, 2
  br i1 %is.last, label %release, label %await
await:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  %how = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %how, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  br label %loop
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  call void @print(i32 %turn)
  ret ptr null
}

define ptr @catches() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %handle)
  invoke void @llvm.coro.resume(ptr %handle) to label %await unwind label %caught
await:
  %how = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %how, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @print(i32 2)
  br label %release
caught:
  %pad = landingpad { ptr, i32 } catch ptr null
  call void @abort()
  unreachable
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr null
}

define ptr @unwinds() presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.resume(ptr %handle)
  %how = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %how, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  invoke void @print(i32 3) to label %release unwind label %leave
leave:
  %pad = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %pad
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr null
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @print(i32)
declare void @abort()
declare i32 @__gxx_personality_v0(...)
