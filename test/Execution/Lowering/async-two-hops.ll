; An async-ABI function parks twice. Its frame is the tail of a context whose size the
; caller reads from the function's descriptor, and values arrive as resume arguments.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: hop with 2
; CHECK-NEXT: values 1 2 3

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@task.info = global <{ i32, i32 }> <{ i32 trunc (i64 sub (i64 ptrtoint (ptr @task to i64), i64 ptrtoint (ptr @task.info to i64)) to i32), i32 16 }>
@msg.hop.with = private constant [14 x i8] c"hop with %ld\0A\00"
@msg.values = private constant [20 x i8] c"values %ld %ld %ld\0A\00"

define ptr @same_context(ptr %ctx) {
  ret ptr %ctx
}

define swifttailcc void @park(ptr %continuation, ptr %ctx) {
  store ptr %continuation, ptr %ctx
  ret void
}

define swifttailcc void @task(ptr swiftasync %ctx, i64 %first) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @task.info)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  %k0 = call ptr @llvm.coro.async.resume()
  %in0 = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(i32 0, ptr %k0, ptr @same_context, ptr @park, ptr %k0, ptr %ctx)
  %second = extractvalue { ptr, i64 } %in0, 1
  call i32 (ptr, ...) @printf(ptr @msg.hop.with, i64 %second)
  %k1 = call ptr @llvm.coro.async.resume()
  %in1 = call { ptr, i64 } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0i64s(i32 0, ptr %k1, ptr @same_context, ptr @park, ptr %k1, ptr %ctx)
  %third = extractvalue { ptr, i64 } %in1, 1
  call i32 (ptr, ...) @printf(ptr @msg.values, i64 %first, i64 %second, i64 %third)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %hdl, i1 false)
  unreachable
}

define i32 @main() {
  %size.at = getelementptr i32, ptr @task.info, i32 1
  %size32 = load volatile i32, ptr %size.at
  %size = zext i32 %size32 to i64
  %ctx = call ptr @malloc(i64 %size)
  %f = call ptr @llvm.coro.prepare.async(ptr @task)
  call swifttailcc void %f(ptr swiftasync %ctx, i64 1)
  %k0 = load ptr, ptr %ctx
  call swifttailcc void %k0(ptr swiftasync %ctx, i64 2)
  %k1 = load ptr, ptr %ctx
  call swifttailcc void %k1(ptr swiftasync %ctx, i64 3)
  call void @free(ptr %ctx)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id.async(i32, i32, i32, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare ptr @llvm.coro.prepare.async(ptr)
declare ptr @llvm.coro.async.resume()
declare { ptr, i64 } @llvm.coro.suspend.async.sl_p0i64s(i32, ptr, ptr, ...)
declare void @llvm.coro.end.async(ptr, i1, ...)
