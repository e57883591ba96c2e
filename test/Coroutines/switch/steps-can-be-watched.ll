; -debug-only=coro-split shows each step and what it was based on, on standard error.
; RUN: opt -S -passes=coro-split -debug-only=coro-split %s -o %t.watched 2>&1 | FileCheck %s
; RUN: opt -S -passes=coro-split %s -o %t.plain
; RUN: diff %t.watched %t.plain

; CHECK: rematerialization
; CHECK: moving locals
; CHECK: %n
; CHECK: spilling
; CHECK: %n.reload = load i32

define ptr @f(i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @use(i32 %n)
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
