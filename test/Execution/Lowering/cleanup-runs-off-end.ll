; The callee has no final suspend: resuming it runs into coro.free. The call is marked
; coro_elide_safe, so the resume function must not free a frame that its caller owns.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: child ran with 9
; CHECK-NEXT: parent finished
; CHECK-NEXT: outstanding 0

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@kept = global ptr null
@frames_allocated = global i32 0
@frames_freed = global i32 0
@msg.child.ran.with = private constant [19 x i8] c"child ran with %d\0A\00"
@msg.parent.finished = private constant [16 x i8] c"parent finished\00"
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

define void @keep(ptr %p) noinline {
  store volatile ptr %p, ptr @kept
  ret void
}

define ptr @child(i32 %v) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %need = call i1 @llvm.coro.alloc(token %id)
  br i1 %need, label %allocate, label %start
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @frame_new(i64 %size)
  br label %start
start:
  %mem = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call i32 (ptr, ...) @printf(ptr @msg.child.ran.with, i32 %v)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  %on.heap = icmp ne ptr %dead, null
  br i1 %on.heap, label %delete, label %out
delete:
  call void @frame_delete(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define ptr @parent() presplitcoroutine noinline {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %c = call ptr @child(i32 9) coro_elide_safe
  call void @keep(ptr %c)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call i32 @puts(ptr @msg.parent.finished)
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
  %p = call ptr @parent()
  %c = load volatile ptr, ptr @kept
  call void @llvm.coro.resume(ptr %c)
  call void @llvm.coro.resume(ptr %p)
  call void @balance()
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare i32 @puts(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
