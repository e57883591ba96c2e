; An owner may keep the promise's address or an integer in place of the handle. Neither is null.
; RUN: opt -disable-output -O2 -pass-remarks=elide -pass-remarks-missed=elide %s 2>&1 | FileCheck %s

; CHECK-DAG: 'steps' elided in 'by_promise'
; CHECK-DAG: 'steps' elided in 'by_number'

define ptr @steps() presplitcoroutine {
entry:
  %promise = alloca i64
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %need = call i1 @llvm.coro.alloc(token %id)
  br i1 %need, label %allocate, label %start
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %start
start:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %first  i8 1, label %release ]
first:
  call void @use(i32 1)
  %s1 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s1, label %out [ i8 0, label %second  i8 1, label %release ]
second:
  call void @use(i32 2)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @by_promise() {
entry:
  %h = call ptr @steps()
  %kept = call ptr @llvm.coro.promise(ptr %h, i32 8, i1 false)
  call void @llvm.coro.resume(ptr %h)
  %is.empty = icmp eq ptr %kept, null
  br i1 %is.empty, label %done, label %destroy
destroy:
  %back = call ptr @llvm.coro.promise(ptr %kept, i32 8, i1 true)
  call void @llvm.coro.destroy(ptr %back)
  br label %done
done:
  ret void
}

define void @by_number() {
entry:
  %h = call ptr @steps()
  %kept = ptrtoint ptr %h to i64
  call void @llvm.coro.resume(ptr %h)
  %is.empty = icmp eq i64 %kept, 0
  br i1 %is.empty, label %done, label %destroy
destroy:
  %back = inttoptr i64 %kept to ptr
  call void @llvm.coro.destroy(ptr %back)
  br label %done
done:
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
