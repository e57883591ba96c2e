; The callee finds its arguments at the stack pointer, though their address escapes.
; RUN: opt -S -O0 %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @f.resume(
; CHECK: %block = alloca inalloca <{ i32 }>
; CHECK: call void @callee(ptr inalloca(<{ i32 }>) %block)

target triple = "i686-pc-windows-msvc"

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %top = call ptr @llvm.stacksave()
  %block = alloca inalloca <{ i32 }>
  call void @keep(ptr %block)
  call void @callee(ptr inalloca(<{ i32 }>) %block)
  call void @llvm.stackrestore(ptr %top)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare void @callee(ptr inalloca(<{ i32 }>))

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @keep(ptr) nounwind
