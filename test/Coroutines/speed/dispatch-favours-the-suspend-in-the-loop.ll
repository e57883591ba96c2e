; The first suspend is passed once and the second on every turn. With a call between the two there
; are no weights, since LLVM would take that call for cold.
; RUN: opt -S -passes='coro-split<pack>' %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @plain.resume(
; CHECK: ], !prof [[WEIGHTS:![0-9]+]]
; CHECK-LABEL: define {{.*}} @with_call.resume(
; CHECK-NOT: !prof
; CHECK: [[WEIGHTS]] = !{!"branch_weights", i32 1, i32 1, i32 2000}

define ptr @plain() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %first  i8 1, label %release ]
first:
  br label %loop
loop:
  %i = phi i32 [ 0, %first ], [ %next, %woken ]
  call void @use(i32 %i)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %next = add i32 %i, 1
  br label %loop
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define ptr @with_call() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %first  i8 1, label %release ]
first:
  call void @use(i32 7)
  br label %loop
loop:
  %i = phi i32 [ 0, %first ], [ %next, %woken ]
  call void @use(i32 %i)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %next = add i32 %i, 1
  br label %loop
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
