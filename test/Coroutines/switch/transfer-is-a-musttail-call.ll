; Handing control to another coroutine does not grow the stack.
; RUN: opt -S -passes='cgscc(coro-split),simplifycfg,early-cse' < %s | FileCheck %s

; CHECK-LABEL: @f.resume(
; CHECK: [[NEXT:%.*]] = call ptr @pick(ptr null, ptr %handle)
; CHECK-NEXT: [[RESUME:%.*]] = call ptr @llvm.coro.subfn.addr(ptr [[NEXT]], i8 0)
; CHECK-NEXT: musttail call fastcc void [[RESUME]](ptr [[NEXT]])
; CHECK-NEXT: ret void

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %first  i8 1, label %release ]
first:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %handle, ptr @pick)
  %s1 = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s1, label %out [ i8 0, label %second  i8 1, label %release ]
second:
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
declare ptr @pick(ptr, ptr)
