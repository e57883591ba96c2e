; pack lets values that are never live together share bytes.
; RUN: opt -disable-output --explain-frame -passes='coro-split<pack>' %s 2>&1 | FileCheck %s

; CHECK: %f.Frame: 24 bytes
; CHECK: 16 4 %a 0
; CHECK-NEXT: 16 4 %b 1

define ptr @f() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %a = call i32 @make()
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %first  i8 1, label %release ]
first:
  call void @use(i32 %a)
  %b = call i32 @make()
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %second  i8 1, label %release ]
second:
  call void @use(i32 %b)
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
