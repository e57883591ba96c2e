; An exception while the arguments are built skips the call and the stackrestore. The block is dead
; at the suspend that follows, and stays on the stack.
; RUN: opt -S -O0 %s | FileCheck %s
; CHECK: %block = alloca inalloca
; CHECK: define {{.*}} @f.resume(

target triple = "i686-pc-linux-gnu"

declare void @construct(ptr)
declare void @take(ptr inalloca(i32))
declare i32 @personality(...)

define ptr @f(ptr %memory) presplitcoroutine personality ptr @personality {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %stack = call ptr @llvm.stacksave.p0()
  %block = alloca inalloca i32
  invoke void @construct(ptr %block) to label %built unwind label %caught
built:
  call void @take(ptr inalloca(i32) %block)
  call void @llvm.stackrestore.p0(ptr %stack)
  br label %wait
caught:
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %wait
wait:
  %result = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
