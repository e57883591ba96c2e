; A suspend whose state is already saved needs no frame to return to the caller.
; RUN: corolit verify %s | FileCheck %s

; CHECK: default<O0>: same
; CHECK: default<O2>: same

define ptr @f(i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %last  i8 1, label %last ]
last:
  %save = call token @llvm.coro.save(ptr %handle)
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  call void @use(i32 %n)
  %s1 = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s1, label %out [ i8 0, label %never  i8 1, label %never ]
never:
  unreachable
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @f(i32 7)
  call void @llvm.coro.resume(ptr %handle)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32)
