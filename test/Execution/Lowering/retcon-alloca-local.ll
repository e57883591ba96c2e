; A coro.alloca block is made and freed 20000 times between two suspends. If it is put
; on the stack, each free must pop it: the 4096-byte blocks add up to about 80 MB.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: sum 199990000

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell64 = global i64 0
@msg.sum = private constant [9 x i8] c"sum %ld\0A\00"

define i64 @wide(i64 %v) noinline {
  store volatile i64 %v, ptr @cell64
  %r = load volatile i64, ptr @cell64
  ret i64 %r
}

declare { ptr, i64 } @next_proto(ptr, i1 zeroext)

define { ptr, i64 } @churn(ptr %buffer, i64 %bytes) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 64, i32 8, ptr %buffer, ptr @next_proto, ptr @malloc, ptr @free)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  %abort0 = call i1 (...) @llvm.coro.suspend.retcon.i1(i64 0)
  br i1 %abort0, label %stop, label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %sum.next, %loop ]
  %block = call token @llvm.coro.alloca.alloc.i64(i64 %bytes, i32 8)
  %data = call ptr @llvm.coro.alloca.get(token %block)
  store volatile i64 %i, ptr %data
  %back = load volatile i64, ptr %data
  call void @llvm.coro.alloca.free(token %block)
  %sum.next = add i64 %sum, %back
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 20000
  br i1 %more, label %loop, label %give
give:
  %abort1 = call i1 (...) @llvm.coro.suspend.retcon.i1(i64 %sum.next)
  br label %stop
stop:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buf = alloca [64 x i8], align 8
  %f = call ptr @llvm.coro.prepare.retcon(ptr @churn)
  %bytes = call i64 @wide(i64 4096)
  %r0 = call { ptr, i64 } %f(ptr %buf, i64 %bytes)
  %k0 = extractvalue { ptr, i64 } %r0, 0
  %r1 = call { ptr, i64 } %k0(ptr %buf, i1 zeroext false)
  %sum = extractvalue { ptr, i64 } %r1, 1
  call i32 (ptr, ...) @printf(ptr @msg.sum, i64 %sum)
  %k1 = extractvalue { ptr, i64 } %r1, 0
  %r2 = call { ptr, i64 } %k1(ptr %buf, i1 zeroext false)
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
