; The state fits the caller's buffer, so the frame pointer is the ramp's own argument.
; Each continuation must use the buffer it is given; two instances run interleaved.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: yielded 3 90
; CHECK-NEXT: stopped at 3
; CHECK-NEXT: stopped at 90
; CHECK-NEXT: null continuation 1

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@msg.stopped.at = private constant [15 x i8] c"stopped at %d\0A\00"
@msg.yielded = private constant [15 x i8] c"yielded %d %d\0A\00"
@msg.null.continuation = private constant [22 x i8] c"null continuation %d\0A\00"

declare { ptr, i32 } @next_proto(ptr, i1 zeroext)

define { ptr, i32 } @steps(ptr %buffer, i32 %from, i32 %by) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 32, i32 8, ptr %buffer, ptr @next_proto, ptr @malloc, ptr @free)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  br label %loop
loop:
  %n = phi i32 [ %from, %entry ], [ %next, %again ]
  %abort = call i1 (...) @llvm.coro.suspend.retcon.i1(i32 %n)
  br i1 %abort, label %stop, label %again
again:
  %next = add i32 %n, %by
  br label %loop
stop:
  call i32 (ptr, ...) @printf(ptr @msg.stopped.at, i32 %n)
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buf.a = alloca [32 x i8], align 8
  %buf.b = alloca [32 x i8], align 8
  %f = call ptr @llvm.coro.prepare.retcon(ptr @steps)
  %a0 = call { ptr, i32 } %f(ptr %buf.a, i32 1, i32 2)
  %b0 = call { ptr, i32 } %f(ptr %buf.b, i32 100, i32 -10)
  %ka0 = extractvalue { ptr, i32 } %a0, 0
  %kb0 = extractvalue { ptr, i32 } %b0, 0
  %a1 = call { ptr, i32 } %ka0(ptr %buf.a, i1 zeroext false)
  %b1 = call { ptr, i32 } %kb0(ptr %buf.b, i1 zeroext false)
  %va = extractvalue { ptr, i32 } %a1, 1
  %vb = extractvalue { ptr, i32 } %b1, 1
  call i32 (ptr, ...) @printf(ptr @msg.yielded, i32 %va, i32 %vb)
  %ka1 = extractvalue { ptr, i32 } %a1, 0
  %kb1 = extractvalue { ptr, i32 } %b1, 0
  %a2 = call { ptr, i32 } %ka1(ptr %buf.a, i1 zeroext true)
  %b2 = call { ptr, i32 } %kb1(ptr %buf.b, i1 zeroext true)
  %ka2 = extractvalue { ptr, i32 } %a2, 0
  %ended = icmp eq ptr %ka2, null
  %ended.i = zext i1 %ended to i32
  call i32 (ptr, ...) @printf(ptr @msg.null.continuation, i32 %ended.i)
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
