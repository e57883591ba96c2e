; A returned-continuation coroutine that never suspends runs its body in the ramp,
; returns a null continuation and leaves nothing allocated.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: body ran with 12
; CHECK-NEXT: null continuation 1
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@frames_allocated = global i32 0
@frames_freed = global i32 0
@msg.body.ran.with = private constant [18 x i8] c"body ran with %d\0A\00"
@msg.null.continuation = private constant [22 x i8] c"null continuation %d\0A\00"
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

declare { ptr, i32 } @next_proto(ptr, i1 zeroext)

define { ptr, i32 } @empty(ptr %buffer, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @next_proto, ptr @frame_new, ptr @frame_delete)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  call i32 (ptr, ...) @printf(ptr @msg.body.ran.with, i32 %n)
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buf = alloca ptr, align 8
  %f = call ptr @llvm.coro.prepare.retcon(ptr @empty)
  %r = call { ptr, i32 } %f(ptr %buf, i32 12)
  %k = extractvalue { ptr, i32 } %r, 0
  %ended = icmp eq ptr %k, null
  %ended.i = zext i1 %ended to i32
  call i32 (ptr, ...) @printf(ptr @msg.null.continuation, i32 %ended.i)
  call void @balance()
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare ptr @llvm.coro.prepare.retcon(ptr)
