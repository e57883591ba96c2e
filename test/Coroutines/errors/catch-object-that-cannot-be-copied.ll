; An object whose address is handed out may point to itself.
; RUN: not opt -disable-output -O0 %s 2>&1 | FileCheck %s

; CHECK: error: in @f: {{.*}}catch

target triple = "x86_64-pc-windows-msvc"

define ptr @f() presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
  %caught = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  invoke void @may_throw() to label %release unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %leave
handler:
  %pad = catchpad within %switch [ptr null, i32 0, ptr %caught]
  call void @keep(ptr %caught) [ "funclet"(token %pad) ]
  catchret from %pad to label %handled
leave:
  %cleanup = cleanuppad within none []
  call void @llvm.coro.end(ptr null, i1 true, token none) [ "funclet"(token %cleanup) ]
  cleanupret from %cleanup unwind to caller
handled:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  %v = load i32, ptr %caught
  call void @use(i32 %v)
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
declare void @keep(ptr) nounwind
declare void @may_throw()
declare i32 @__CxxFrameHandler3(...)
