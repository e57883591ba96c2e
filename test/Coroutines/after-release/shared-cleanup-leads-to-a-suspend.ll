; One block ends both a turn of the loop and the coroutine. It may reach a suspend, and it may
; follow coro.free, so it needs its values both with and without a frame.
; RUN: lli %s | FileCheck %s --match-full-lines
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s --match-full-lines
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s --match-full-lines

; CHECK:      7
; CHECK-NEXT: 1
; CHECK-NEXT: 10
; CHECK-NEXT: 7
; CHECK-NEXT: 2
; CHECK-NEXT: 20
; CHECK-NOT:  {{.}}

define ptr @f(i32 %n) presplitcoroutine {
entry:
  %turns = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 0, ptr %turns
  br label %wait
wait:
  %how = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %how, label %out [ i8 0, label %woken  i8 1, label %woken ]
woken:
  %old = load i32, ptr %turns
  %new = add i32 %old, 1
  store i32 %new, ptr %turns
  %tens = mul i32 %new, 10
  %stops = icmp eq i8 %how, 1
  br i1 %stops, label %release, label %shared
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %shared
shared:
  %goes.on = phi i1 [ true, %woken ], [ false, %release ]
  call void @show(i32 %n)
  %seen = load i32, ptr %turns
  call void @show(i32 %seen)
  call void @show(i32 %tens)
  br i1 %goes.on, label %wait, label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
  %handle = call ptr @f(i32 7)
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}

define void @show(i32 %v) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret void
}

@format = constant [4 x i8] c"%d\0A\00"

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
