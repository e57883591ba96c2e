; An address that has gone through memory is compared with the field's, and then names the copy.
; RUN: opt -S -O0 %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @f.resume(
; CHECK: call void @free(
; CHECK: [[P:%.*]] = select i1 {{.*}}, ptr %p
; CHECK-NEXT: load i32, ptr [[P]]

@cell = global ptr null

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 1, ptr %x
  store ptr %x, ptr @cell
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  %p = load ptr, ptr @cell
  %v = load i32, ptr %p
  call void @use(i32 %v)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
