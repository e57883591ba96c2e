; A yield-once coroutine lends out the address of a local and returns an ordinary result
; through coro.end.results. The result must be read before the frame is given back.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: result 80
; CHECK-NEXT: result -1
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@frames_allocated = global i32 0
@frames_freed = global i32 0
@msg.result = private constant [12 x i8] c"result %ld\0A\00"
@msg.outstanding = private constant [16 x i8] c"outstanding %d\0A\00"

define void @balance() noinline {
  %a = load i32, ptr @frames_allocated
  %f = load i32, ptr @frames_freed
  %d = sub i32 %a, %f
  call i32 (ptr, ...) @printf(ptr @msg.outstanding, i32 %d)
  ret void
}

define void @frame_delete(ptr %p) noinline {
  %old = load i32, ptr @frames_freed
  %new = add i32 %old, 1
  store i32 %new, ptr @frames_freed
  call void @free(ptr %p)
  ret void
}

define ptr @frame_new(i64 %size) noinline {
  %old = load i32, ptr @frames_allocated
  %new = add i32 %old, 1
  store i32 %new, ptr @frames_allocated
  %p = call ptr @malloc(i64 %size)
  ret ptr %p
}

declare i64 @finish_proto(ptr, i1 zeroext)

define { ptr, ptr } @borrow(ptr %buffer, i64 %base) presplitcoroutine {
entry:
  %value = alloca i64
  %id = call token @llvm.coro.id.retcon.once(i32 8, i32 8, ptr %buffer, ptr @finish_proto, ptr @frame_new, ptr @frame_delete)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  store i64 %base, ptr %value
  %abort = call i1 (...) @llvm.coro.suspend.retcon.i1(ptr %value)
  %now = load i64, ptr %value
  %gain = sub i64 %now, %base
  %result = select i1 %abort, i64 -1, i64 %gain
  %results = call token (...) @llvm.coro.end.results(i64 %result)
  call void @llvm.coro.end(ptr %hdl, i1 false, token %results)
  unreachable
}

define void @use(i1 %abort) noinline {
  %buf = alloca ptr, align 8
  %f = call ptr @llvm.coro.prepare.retcon(ptr @borrow)
  %r = call { ptr, ptr } %f(ptr %buf, i64 40)
  %p = extractvalue { ptr, ptr } %r, 1
  %v = load i64, ptr %p
  %v3 = mul i64 %v, 3
  store i64 %v3, ptr %p
  %k = extractvalue { ptr, ptr } %r, 0
  %result = call i64 %k(ptr %buf, i1 zeroext %abort)
  call i32 (ptr, ...) @printf(ptr @msg.result, i64 %result)
  ret void
}

define i32 @main() {
  call void @use(i1 false)
  call void @use(i1 true)
  call void @balance()
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id.retcon.once(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare void @llvm.coro.end(ptr, i1, token)
declare token @llvm.coro.end.results(...)
declare ptr @llvm.coro.prepare.retcon(ptr)
