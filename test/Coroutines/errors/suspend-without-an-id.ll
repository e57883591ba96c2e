; A suspend outside any coroutine is an error.
; RUN: not opt -disable-output -passes=coro-split %s 2>&1 | FileCheck %s

; CHECK: error: in @f: a suspend needs a coro.id and a coro.begin

define ptr @f() presplitcoroutine {
entry:
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  ret ptr null
}
