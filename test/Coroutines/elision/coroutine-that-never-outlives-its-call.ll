; An awaiter that destroys its own coroutine is an early return, and the frame needs no heap.
; RUN: opt -S -O2 %s | FileCheck %s --implicit-check-not='call ptr @malloc'

; CHECK-LABEL: define {{.*}} @f(
; CHECK: call void @use(

define void @f(i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %need = call i1 @llvm.coro.alloc(token %id)
  br i1 %need, label %allocate, label %start
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %start
start:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %failed = icmp eq i32 %n, 0
  br i1 %failed, label %bail, label %go_on
bail:
  %save = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.destroy(ptr %handle)
  %s0 = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s0, label %out [ i8 0, label %go_on  i8 1, label %release ]
go_on:
  call void @use(i32 %n)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
