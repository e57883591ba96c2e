; In LLVM 14 a transfer is a resume right before a suspend, and it must not grow the stack either.
; RUN: opt -S -O0 < %s | FileCheck %s

; CHECK-LABEL: @f.resume(
; CHECK: musttail call fastcc void
; CHECK-NEXT: ret void

define i8* @f(i8* %memory) "coroutine.presplit"="0" {
entry:
  %id = call token @llvm.coro.id(i32 0, i8* null, i8* null, i8* null)
  %handle = call i8* @llvm.coro.begin(token %id, i8* %memory)
  br label %hand.over
hand.over:
  %save = call token @llvm.coro.save(i8* null)
  %other = call i8* @llvm.coro.noop()
  call void @llvm.coro.resume(i8* %other)
  %how = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %how, label %out [ i8 0, label %hand.over ]
out:
  %unused = call i1 @llvm.coro.end(i8* %handle, i1 false)
  ret i8* %handle
}
