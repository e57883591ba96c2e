; There is no frame to suspend into before coro.begin.
; RUN: not opt -disable-output -passes=coro-split %s 2>&1 | FileCheck %s

; CHECK: error: in @f: this suspend can be reached without coro.begin

define ptr @f() presplitcoroutine {
entry:
  %early = call i8 @llvm.coro.suspend(token none, i1 false)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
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
