; A byval argument is the callee's own memory and dies with the ramp's stack frame. It
; is written after coro.begin through an earlier alias and read after a suspend.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: triple 1 2 3
; CHECK-NEXT: triple 1 20 3

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%Triple = type { i64, i64, i64 }
@msg.triple = private constant [20 x i8] c"triple %ld %ld %ld\0A\00"

define ptr @job(ptr byval(%Triple) align 8 %arg) presplitcoroutine noinline {
entry:
  %middle = getelementptr %Triple, ptr %arg, i32 0, i32 1
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  store i64 20, ptr %middle
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @show(ptr %arg)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define void @show(ptr %t) noinline {
  %p1 = getelementptr i64, ptr %t, i32 1
  %p2 = getelementptr i64, ptr %t, i32 2
  %a = load i64, ptr %t
  %b = load i64, ptr %p1
  %c = load i64, ptr %p2
  call i32 (ptr, ...) @printf(ptr @msg.triple, i64 %a, i64 %b, i64 %c)
  ret void
}

define i32 @main() {
  %t = alloca %Triple, align 8
  store %Triple { i64 1, i64 2, i64 3 }, ptr %t
  %h = call ptr @job(ptr byval(%Triple) align 8 %t)
  call void @show(ptr %t)
  call void @llvm.coro.resume(ptr %h)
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
