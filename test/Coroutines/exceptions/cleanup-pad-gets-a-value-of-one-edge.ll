; A value that exists on only one of the edges into a cleanup pad still reaches the pad's phi.
; RUN: opt -S -passes='default<O0>' %s | FileCheck %s

; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: store i32 %late, ptr [[SLOT:%.*]], align
; CHECK: pad.from.inner:
; CHECK-NEXT: [[LATE:%.*]] = load i32, ptr [[SLOT]]
; CHECK: %v = phi i32 {{.*}}[ [[LATE]], %pad.from.inner ]

define ptr @f(i32 %a) presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %out [ i8 0, label %go  i8 1, label %free ]
go:
  %late = invoke i32 @g() to label %more unwind label %pad
more:
  invoke i32 @g() to label %free unwind label %inner
inner:
  %p = cleanuppad within none []
  cleanupret from %p unwind label %pad
pad:
  %v = phi i32 [ %a, %go ], [ %late, %inner ]
  %q = cleanuppad within none []
  call void @show(i32 %v) [ "funclet"(token %q) ]
  call void @llvm.coro.end(ptr null, i1 true, token none) [ "funclet"(token %q) ]
  cleanupret from %q unwind to caller
free:
  %dead = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}
declare i32 @g()
declare void @show(i32)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @__CxxFrameHandler3(...)
; Once fixed: git revert b4eb9b7, which keeps the generator away from this (1.5% of its programs hit it).
