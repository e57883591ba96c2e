; Four phases each keep four 8-byte values across their own suspend and no other.
; 56 bytes are enough: two function pointers, four shared slots and the index.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: phase 1 2 3 4
; CHECK-NEXT: phase 11 12 13 14
; CHECK-NEXT: phase 21 22 23 24
; CHECK-NEXT: phase 31 32 33 34

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@cell64 = global i64 0
@msg.phase = private constant [23 x i8] c"phase %ld %ld %ld %ld\0A\00"

define i64 @wide(i64 %v) noinline {
  store volatile i64 %v, ptr @cell64
  %r = load volatile i64, ptr @cell64
  ret i64 %r
}

define ptr @job() presplitcoroutine noinline {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br label %phase0
phase0:
  %v0a = call i64 @wide(i64 1)
  %v0b = call i64 @wide(i64 2)
  %v0c = call i64 @wide(i64 3)
  %v0d = call i64 @wide(i64 4)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %report0  i8 1, label %release ]
report0:
  call i32 (ptr, ...) @printf(ptr @msg.phase, i64 %v0a, i64 %v0b, i64 %v0c, i64 %v0d)
  br label %phase1
phase1:
  %v1a = call i64 @wide(i64 11)
  %v1b = call i64 @wide(i64 12)
  %v1c = call i64 @wide(i64 13)
  %v1d = call i64 @wide(i64 14)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %report1  i8 1, label %release ]
report1:
  call i32 (ptr, ...) @printf(ptr @msg.phase, i64 %v1a, i64 %v1b, i64 %v1c, i64 %v1d)
  br label %phase2
phase2:
  %v2a = call i64 @wide(i64 21)
  %v2b = call i64 @wide(i64 22)
  %v2c = call i64 @wide(i64 23)
  %v2d = call i64 @wide(i64 24)
  %s2 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s2, label %out [ i8 0, label %report2  i8 1, label %release ]
report2:
  call i32 (ptr, ...) @printf(ptr @msg.phase, i64 %v2a, i64 %v2b, i64 %v2c, i64 %v2d)
  br label %phase3
phase3:
  %v3a = call i64 @wide(i64 31)
  %v3b = call i64 @wide(i64 32)
  %v3c = call i64 @wide(i64 33)
  %v3d = call i64 @wide(i64 34)
  %s3 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s3, label %out [ i8 0, label %report3  i8 1, label %release ]
report3:
  call i32 (ptr, ...) @printf(ptr @msg.phase, i64 %v3a, i64 %v3b, i64 %v3c, i64 %v3d)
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
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.resume(ptr %h)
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
