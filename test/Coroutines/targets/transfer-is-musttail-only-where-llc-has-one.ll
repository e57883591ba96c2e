; Where the code generator cannot guarantee a tail call, asking for one is a fatal error.
; RUN: opt -S -O0 -mtriple=aarch64-linux-gnu %s | FileCheck %s --check-prefix=TAIL
; RUN: opt -S -O0 -mtriple=powerpc64-ibm-aix %s | FileCheck %s --implicit-check-not='musttail call'
; RUN: opt -S -O0 -mtriple=mips-linux-gnu %s | FileCheck %s --implicit-check-not='musttail call'
; RUN: opt -S -O0 -mtriple=thumbv6m-none-eabi %s | FileCheck %s --implicit-check-not='musttail call'

; TAIL: musttail call
; CHECK: define {{.*}} @f.resume(

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.handle(ptr null, ptr %handle, ptr @next)
  %s1 = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s1, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define internal ptr @next(ptr %awaiter, ptr %handle) {
  %noop = call ptr @llvm.coro.noop()
  ret ptr %noop
}

declare ptr @malloc(i64)
declare void @free(ptr)
