; What stands between a suspend and the branch on its result also runs on the way back to the
; caller. Here the frame is gone by then, so it can neither be read nor be spilled into.
; RUN: lli %s | FileCheck %s --match-full-lines
; RUN: opt -S -passes='coro-early,coro-split,coro-cleanup' %s | lli | FileCheck %s --match-full-lines
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s --match-full-lines

; CHECK:      8
; CHECK-NEXT: 8
; CHECK-NEXT: 8
; CHECK-NEXT: 8
; CHECK-NOT:  {{.}}

define ptr @f(i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %handle)
  call void @finish(ptr %handle)
  %s0 = call i8 @llvm.coro.suspend(token %save, i1 false)
  %is.big = icmp ugt i32 %n, 5
  br i1 %is.big, label %big, label %decide
big:
  %next = call i32 @show.next(i32 %n)
  br label %decide
decide:
  %more = phi i32 [ 0, %entry ], [ %next, %big ]
  switch i8 %s0, label %back [ i8 0, label %woken  i8 1, label %release ]
back:
  call i32 (ptr, ...) @printf(ptr @format, i32 %more)
  br label %out
woken:
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %last  i8 1, label %last ]
last:
  call i32 (ptr, ...) @printf(ptr @format, i32 %more)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @finish(ptr %handle) noinline {
  call void @llvm.coro.resume(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  ret void
}

define i32 @show.next(i32 %v) noinline {
  %next = add i32 %v, 1
  call i32 (ptr, ...) @printf(ptr @format, i32 %next)
  ret i32 %next
}

define i32 @main() {
  call ptr @f(i32 7)
  ret i32 0
}

@format = constant [4 x i8] c"%d\0A\00"

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
