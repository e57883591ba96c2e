; An address that escapes before coro.begin is not good after a suspend, and a remark says so.
; RUN: opt -disable-output -passes=coro-split -pass-remarks-missed=coro-split %s 2>&1 | FileCheck %s
; CHECK: remark: <unknown>:0:0: in 'f', the address %x escapes before coro.begin
; CHECK-NOT: remark

define ptr @f() presplitcoroutine {
entry:
  %x = alloca i32
  store i32 1, ptr %x
  %y = alloca i32
  call void @keep(ptr %x)
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @keep(ptr %y)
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
declare void @keep(ptr)
