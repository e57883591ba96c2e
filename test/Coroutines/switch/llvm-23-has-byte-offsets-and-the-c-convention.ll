; The split follows the release that the module is for.
; RUN: opt -S -passes=coro-split --llvm-version=23 %s | FileCheck %s --check-prefix=NEW --implicit-check-not=fastcc
; RUN: opt -S -passes=coro-split --llvm-version=22 %s | FileCheck %s --check-prefix=OLD

; NEW: %destroy.addr = getelementptr inbounds i8, ptr %handle, i64 8
; NEW: define internal void @f.resume(
; OLD: %destroy.addr = getelementptr inbounds nuw %f.Frame, ptr %handle, i32 0, i32 1
; OLD: define internal fastcc void @f.resume(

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
