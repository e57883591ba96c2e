; A coroutine without a final suspend is gone once it has been resumed often enough.
; RUN: opt -disable-output -O2 -pass-remarks=elide -pass-remarks-missed=elide %s 2>&1 | FileCheck %s

; CHECK-DAG: 'twice' elided in 'runs_to_the_end'
; CHECK-DAG: 'twice' not elided in 'stops_short' {{.*}} returns before it is destroyed

define ptr @twice() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %need = call i1 @llvm.coro.alloc(token %id)
  br i1 %need, label %allocate, label %start
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %start
start:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %first  i8 1, label %release ]
first:
  call void @use(i32 1)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %second  i8 1, label %release ]
second:
  call void @use(i32 2)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @runs_to_the_end() {
  %h = call ptr @twice()
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.resume(ptr %h)
  ret void
}

define ptr @stops_short() {
  %h = call ptr @twice()
  call void @llvm.coro.resume(ptr %h)
  ret ptr %h
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
