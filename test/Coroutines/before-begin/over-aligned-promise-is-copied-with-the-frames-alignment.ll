; The promise has a fixed offset, so a copy into it claims no more alignment than its type has.
; RUN: opt -S -passes='cgscc(coro-split),simplifycfg,early-cse' < %s | FileCheck %s
; CHECK-LABEL: define ptr @f(
; CHECK: call noalias nonnull ptr @llvm.coro.begin
; CHECK: [[HOME:%.*]] = getelementptr inbounds %f.Frame
; CHECK: store i32 {{.*}}, ptr [[HOME]], align 4

define ptr @f() presplitcoroutine {
entry:
  %promise = alloca i32, align 64
  store i32 1, ptr %promise
  %id = call token @llvm.coro.id(i32 16, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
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
