; pack does not recompute a value whose operands take more room.
; RUN: opt -disable-output --explain-frame -passes='coro-split<pack>' %s 2>&1 | FileCheck %s

; CHECK: the destroy function
; CHECK-NEXT: 16 4 %sum
; CHECK-NOT: {{%a|%b}}

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %a = call i32 @make()
  %b = call i32 @make()
  %sum = add i32 %a, %b
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @use(i32 %sum)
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
declare void @use(i32)
declare i32 @make()
