; A wrapper that only loads and stores is inlined. One that calls out stays, and if it only reads
; its awaiter it gets a copy, so that the awaiter itself does not escape.
; RUN: opt -S -passes=coro-expand-awaits %s | FileCheck %s

; CHECK-LABEL: define ptr @f(
; CHECK: store ptr %handle, ptr @waiting
; CHECK-NOT: @stores)
; CHECK: call void @llvm.memcpy{{.*}}(ptr {{.*}}[[COPY:%[^ ,]+]], ptr {{.*}}%awaiter,
; CHECK: @llvm.coro.await.suspend.void(ptr {{.*}}[[COPY]], ptr %handle, ptr @reads)
; CHECK: @llvm.coro.await.suspend.void(ptr %kept, ptr %handle, ptr @keeps)

@waiting = global ptr null

define ptr @f() presplitcoroutine {
entry:
  %awaiter = alloca i32
  %kept = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  store i32 3, ptr %awaiter
  %save0 = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %kept, ptr %handle, ptr @stores)
  %s0 = call i8 @llvm.coro.suspend(token %save0, i1 false)
  switch i8 %s0, label %out [ i8 0, label %after.stores  i8 1, label %release ]
after.stores:
  %save1 = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %handle, ptr @reads)
  %s1 = call i8 @llvm.coro.suspend(token %save1, i1 false)
  switch i8 %s1, label %out [ i8 0, label %after.reads  i8 1, label %release ]
after.reads:
  %save2 = call token @llvm.coro.save(ptr %handle)
  call void @llvm.coro.await.suspend.void(ptr %kept, ptr %handle, ptr @keeps)
  %s2 = call i8 @llvm.coro.suspend(token %save2, i1 false)
  switch i8 %s2, label %out [ i8 0, label %after.keeps  i8 1, label %release ]
after.keeps:
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define internal void @stores(ptr %awaiter, ptr %handle) {
  store ptr %handle, ptr @waiting
  ret void
}

define internal void @reads(ptr %awaiter, ptr %handle) {
  %value = load i32, ptr %awaiter
  call void @use(i32 %value)
  ret void
}

define internal void @keeps(ptr %awaiter, ptr %handle) {
  call void @keep(ptr %awaiter)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
declare void @keep(ptr) nounwind
