; A call that no pass knows would be left for the linker to miss.
; RUN: not opt -disable-output -O0 %s 2>&1 | FileCheck %s
; RUN: not opt -disable-output -O2 %s 2>&1 | FileCheck %s

; CHECK: error: in @f: the intrinsic @llvm.coro.novelty is unknown

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @use(i32 1)
  br label %release
release:
  call void @llvm.coro.novelty(ptr %handle)
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare void @llvm.coro.novelty(ptr)

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
