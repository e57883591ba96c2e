; Values of awkward types cross a suspend: i1, i24, i128, x86_fp80, a vector of i1, a
; 32-byte vector and a struct. The frame memory is only 16-byte aligned.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: flag 1 odd -5 huge 7 9
; CHECK-NEXT: long 2.50 mask 133 lanes 1 4 half 0.50

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@in.flag = global i1 true
@in.odd = global i24 -5
@in.huge = global i128 129127208515966861321
@in.long = global x86_fp80 0xK4000A000000000000000
@in.mask = global <8 x i1> <i1 1, i1 0, i1 1, i1 0, i1 0, i1 0, i1 0, i1 1>
@in.lanes = global <4 x i64> <i64 1, i64 2, i64 3, i64 4>
@in.pair = global { i8, double } { i8 3, double 0.5 }
@msg.flag.odd.huge = private constant [29 x i8] c"flag %d odd %d huge %ld %ld\0A\00"
@msg.long.mask.lanes = private constant [44 x i8] c"long %.2Lf mask %d lanes %ld %ld half %.2f\0A\00"

define void @show(i1 %flag, i24 %odd, i128 %huge, x86_fp80 %long, <8 x i1> %mask, <4 x i64> %lanes, { i8, double } %pair) noinline {
  %flag.i = zext i1 %flag to i32
  %odd.i = sext i24 %odd to i32
  %high.w = lshr i128 %huge, 64
  %high = trunc i128 %high.w to i64
  %low = trunc i128 %huge to i64
  call i32 (ptr, ...) @printf(ptr @msg.flag.odd.huge, i32 %flag.i, i32 %odd.i, i64 %high, i64 %low)
  %bits = bitcast <8 x i1> %mask to i8
  %bits.i = zext i8 %bits to i32
  %lane0 = extractelement <4 x i64> %lanes, i32 0
  %lane3 = extractelement <4 x i64> %lanes, i32 3
  %half = extractvalue { i8, double } %pair, 1
  call i32 (ptr, ...) @printf(ptr @msg.long.mask.lanes, x86_fp80 %long, i32 %bits.i, i64 %lane0, i64 %lane3, double %half)
  ret void
}

define ptr @job() presplitcoroutine noinline {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %flag = load volatile i1, ptr @in.flag
  %odd = load volatile i24, ptr @in.odd
  %huge = load volatile i128, ptr @in.huge
  %long = load volatile x86_fp80, ptr @in.long
  %mask = load volatile <8 x i1>, ptr @in.mask
  %lanes = load volatile <4 x i64>, ptr @in.lanes
  %pair = load volatile { i8, double }, ptr @in.pair
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @show(i1 %flag, i24 %odd, i128 %huge, x86_fp80 %long, <8 x i1> %mask, <4 x i64> %lanes, { i8, double } %pair)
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
  %h = call ptr @job()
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
