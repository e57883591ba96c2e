; A coroutine that is handed to another, which destroys it, is dead when that other is.
; RUN: opt -disable-output -O2 -pass-remarks=elide -pass-remarks-missed=elide %s 2>&1 | FileCheck %s

; CHECK-DAG: 'owner' elided in 'hands_over'
; CHECK-DAG: 'counter' elided in 'hands_over'
; CHECK-DAG: 'borrower' elided in 'lends'
; CHECK-DAG: 'counter' not elided in 'lends'

define ptr @counter(i32 %n) presplitcoroutine {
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
  br label %loop
loop:
  %i = phi i32 [ %n, %start ], [ %next, %woken ]
  call void @use(i32 %i)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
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

define ptr @owner(ptr %inner) presplitcoroutine {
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
  br label %loop
loop:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @llvm.coro.resume(ptr %inner) nounwind
  br label %loop
release:
  call void @llvm.coro.destroy(ptr %inner) nounwind
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define ptr @borrower(ptr %inner) presplitcoroutine {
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
  br label %loop
loop:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @llvm.coro.resume(ptr %inner) nounwind
  br label %loop
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @hands_over() nounwind {
  %inner = call ptr @counter(i32 1)
  %outer = call ptr @owner(ptr %inner)
  call void @llvm.coro.resume(ptr %outer)
  call void @llvm.coro.destroy(ptr %outer)
  ret void
}

define ptr @lends() nounwind {
  %inner = call ptr @counter(i32 1)
  %outer = call ptr @borrower(ptr %inner)
  call void @llvm.coro.resume(ptr %outer)
  call void @llvm.coro.destroy(ptr %outer)
  ret ptr %inner
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
