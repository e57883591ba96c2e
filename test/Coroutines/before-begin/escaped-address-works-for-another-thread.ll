; An atomic access may hand over to a thread that has the old address, so the local is copied to the
; stack before it and back after it.
; RUN: opt -S -O0 %s | FileCheck %s

; CHECK-LABEL: define ptr @f(
; CHECK:      call ptr @malloc(
; CHECK:      store i32 {{.*}}, ptr %x,
; CHECK-NEXT: atomicrmw xchg
; CHECK-NEXT: load i32, ptr %x,

@turn = global i32 0

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  call void @start_worker(ptr %x)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  atomicrmw xchg ptr @turn, i32 1 seq_cst
  %save = call token @llvm.coro.save(ptr %handle)
  %how = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %how, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %v = load i32, ptr %x
  call void @print(i32 %v)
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
declare void @print(i32)
declare void @start_worker(ptr)
