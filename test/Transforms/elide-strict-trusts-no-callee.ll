; Plain coro-elide takes a callee to borrow a handle. Under strict, the callee may keep it, so an
; exception from there on leaves the frame alive, and any tail call may reach the frame.
; RUN: opt -S -passes='inferattrs,coro-early,cgscc(coro-split,inline,coro-elide)' %s | FileCheck %s --check-prefixes=CHECK,PLAIN
; RUN: opt -S -passes='inferattrs,coro-early,cgscc(coro-split,inline,coro-elide<strict>)' %s | FileCheck %s --check-prefixes=CHECK,STRICT

; CHECK-LABEL: @may_throw(
; PLAIN-NOT: @llvm.coro.begin
; STRICT: @llvm.coro.begin
; CHECK: call void @keep(
define void @may_throw() {
  %h = call ptr @counter(i32 65)
  call void @keep(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

; CHECK-LABEL: @cannot_throw(
; CHECK-NOT: @llvm.coro.begin
; CHECK: {{^ *}}call void @keep(
; PLAIN-NEXT: tail call void @other()
; STRICT-NEXT: {{^ *}}call void @other()
; CHECK-NEXT: @counter.cleanup(
define void @cannot_throw() {
  %h = call ptr @counter(i32 65)
  tail call void @keep(ptr %h) nounwind
  tail call void @other() nounwind
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

; An exception of any other type passes this landing pad by.
; CHECK-LABEL: @catches_one_type(
; PLAIN-NOT: @llvm.coro.begin
; STRICT: @llvm.coro.begin
; CHECK: invoke void @keep(
define void @catches_one_type() personality ptr @__gxx_personality_v0 {
  %h = call ptr @counter(i32 65)
  invoke void @keep(ptr %h) to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 } catch ptr @_ZTIi
  br label %done
done:
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

@_ZTIi = external constant ptr
declare i32 @__gxx_personality_v0(...)
declare void @keep(ptr)
declare void @other()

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
