; reuse-storage gives locals with disjoint lifetimes the same bytes.
; RUN: opt -disable-output --explain-frame -passes='coro-split<reuse-storage>' %s 2>&1 | FileCheck %s

; CHECK: %f.Frame: 88 bytes
; CHECK: 16 64 %a 0 its address escapes
; CHECK-NEXT: 16 32 %b 1 its address escapes

define ptr @f() presplitcoroutine {
entry:
  %a = alloca [64 x i8], align 8
  %b = alloca [32 x i8], align 8
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @llvm.lifetime.start.p0(ptr %a)
  store i64 1, ptr %a
  call void @keep(ptr %a)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %first  i8 1, label %release ]
first:
  call void @peek(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %b)
  store i64 1, ptr %b
  call void @keep(ptr %b)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %second  i8 1, label %release ]
second:
  call void @peek(ptr %b)
  call void @llvm.lifetime.end.p0(ptr %b)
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
declare void @peek(ptr captures(none))
