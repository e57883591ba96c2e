; The address of a local is packed into a struct value before a suspend and only that
; value is used afterwards. The local has to live in the frame.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: element 111 length 1
; CHECK-NEXT: element 222 length 1
; CHECK-NEXT: element 111 length 1
; CHECK-NEXT: element 222 length 1

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@msg.element.length = private constant [23 x i8] c"element %d length %ld\0A\00"

define void @show({ ptr, i64 } %slice) noinline {
  %p = extractvalue { ptr, i64 } %slice, 0
  %n = extractvalue { ptr, i64 } %slice, 1
  %v = load i32, ptr %p
  call i32 (ptr, ...) @printf(ptr @msg.element.length, i32 %v, i64 %n)
  ret void
}

define ptr @job(i32 %v) presplitcoroutine noinline {
entry:
  %item = alloca i32
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i32 %v, ptr %item
  %half = insertvalue { ptr, i64 } poison, ptr %item, 0
  %slice = insertvalue { ptr, i64 } %half, i64 1, 1
  call void @show({ ptr, i64 } %slice)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @show({ ptr, i64 } %slice)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define i32 @main() {
  %a = call ptr @job(i32 111)
  %b = call ptr @job(i32 222)
  call void @llvm.coro.resume(ptr %a)
  call void @llvm.coro.resume(ptr %b)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
