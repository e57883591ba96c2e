; llvm.coro.dead is only a hint, and nothing is left of it.
; RUN: opt -S -O0 %s | FileCheck %s --implicit-check-not='call void @llvm.coro.dead'
; RUN: opt -S -O2 %s | FileCheck %s --implicit-check-not='call void @llvm.coro.dead'

; CHECK: define {{.*}} @f.resume(

define ptr @f() presplitcoroutine {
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
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @use(i32 1)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  call void @llvm.coro.dead(ptr %handle)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare void @llvm.coro.dead(ptr)

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
