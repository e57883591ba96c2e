; A loop that does not suspend keeps spilled values in registers, so that LLVM can vectorise it.
; RUN: opt -S -passes='coro-split<pack>,mem2reg' %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @f.resume(
; CHECK: {{^}}loop:
; CHECK-NOT: {{ load | store }}
; CHECK: br i1 %more, label %loop
; CHECK: store i32 %sum.next

define ptr @f(i32 %step) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  br label %loop
loop:
  %i = phi i32 [ 0, %woken ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %woken ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, %step
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, 4
  br i1 %more, label %loop, label %done
done:
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %last  i8 1, label %release ]
last:
  call void @use(i32 %sum.next)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
