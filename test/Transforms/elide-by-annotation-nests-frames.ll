; A coro_elide_safe call in a coroutine puts the callee's frame in the caller's, though no destroy
; is in sight. The promise does not travel with inlined code.
; RUN: opt -S -O2 -verify-each -pass-remarks=coro %s 2>&1 | FileCheck %s --implicit-check-not="elided in"
; A callee that the linker may replace is left alone.
; RUN: sed 's/^define ptr @counter/define weak ptr @counter/' %s \
; RUN:   | opt -disable-output -O2 -pass-remarks=coro 2>&1 | FileCheck %s --check-prefix=WEAK --implicit-check-not=elided
; WEAK: Split 'parent'

; CHECK: 'counter' elided in 'parent' (frame_size=24, align=8)
; CHECK: Split 'parent' (frame_size=40, align=8)
; CHECK-LABEL: define ptr @parent(
; CHECK: @malloc(i64 40)
; CHECK: store ptr @counter.cleanup
; CHECK: @malloc(i64 24)
; CHECK: store ptr @counter.destroy
define ptr @parent() presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %child = call ptr @counter(i32 65) coro_elide_safe
  call void @keep(ptr %child)
  call void @helper()
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %out [ i8 0, label %release  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call i1 @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define internal void @helper() {
  %child = call ptr @counter(i32 66) coro_elide_safe
  call void @keep(ptr %child)
  ret void
}

declare void @keep(ptr)

define ptr @counter(i32 %n) presplitcoroutine {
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
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  call i32 @putchar(i32 %n)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %out [ i8 0, label %loop  i8 1, label %release ]
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call i1 @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @putchar(i32)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare i1 @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
