; A coro.alloca block of run-time size is alive across a suspend. The caller writes to
; it through the yielded pointer, and coro.alloca.free gives it back.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: first 4 last 17
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell64 = global i64 0
@frames_allocated = global i32 0
@frames_freed = global i32 0
@msg.first.last = private constant [18 x i8] c"first %d last %d\0A\00"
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

define i64 @wide(i64 %v) noinline {
  store volatile i64 %v, ptr @cell64
  %r = load volatile i64, ptr @cell64
  ret i64 %r
}

declare { ptr, ptr } @next_proto(ptr, i1 zeroext)

define { ptr, ptr } @lend(ptr %buffer, i64 %count) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 64, i32 8, ptr %buffer, ptr @next_proto, ptr @frame_new, ptr @frame_delete)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  %bytes = mul i64 %count, 4
  %block = call token @llvm.coro.alloca.alloc.i64(i64 %bytes, i32 8)
  %data = call ptr @llvm.coro.alloca.get(token %block)
  %top = sub i64 %count, 1
  %last = getelementptr i32, ptr %data, i64 %top
  store i32 17, ptr %last
  %abort = call i1 (...) @llvm.coro.suspend.retcon.i1(ptr %data)
  %a = load i32, ptr %data
  %b = load i32, ptr %last
  call i32 (ptr, ...) @printf(ptr @msg.first.last, i32 %a, i32 %b)
  call void @llvm.coro.alloca.free(token %block)
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buf = alloca [64 x i8], align 8
  %f = call ptr @llvm.coro.prepare.retcon(ptr @lend)
  %count = call i64 @wide(i64 50)
  %r0 = call { ptr, ptr } %f(ptr %buf, i64 %count)
  %data = extractvalue { ptr, ptr } %r0, 1
  store i32 4, ptr %data
  %k0 = extractvalue { ptr, ptr } %r0, 0
  %r1 = call { ptr, ptr } %k0(ptr %buf, i1 zeroext false)
  call void @balance()
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare void @llvm.coro.end(ptr, i1, token)
declare ptr @llvm.coro.prepare.retcon(ptr)
declare token @llvm.coro.alloca.alloc.i64(i64, i32)
declare ptr @llvm.coro.alloca.get(token)
declare void @llvm.coro.alloca.free(token)
