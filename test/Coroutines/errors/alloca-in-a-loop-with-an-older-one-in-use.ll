; Each turn links a new cell to the last, and a frame has room for only one.
; RUN: not opt -disable-output -passes=coro-split %s 2>&1 | FileCheck %s
; CHECK: in @f: an alloca in a loop cannot be live across a suspend while the memory of its last turn is still in use: '%cell = alloca ptr

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %last = phi ptr [ null, %entry ], [ %cell, %loop ]
  %cell = alloca ptr
  store ptr %last, ptr %cell
  %more = call i1 @more()
  br i1 %more, label %loop, label %done
done:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @walk(ptr %cell)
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
declare i1 @more()
declare void @walk(ptr)
