; A continuation returns what its coroutine does.
; RUN: not opt -disable-output -passes=coro-split %s 2>&1 | FileCheck %s

; CHECK: error: in @f: the prototype must return what the coroutine returns

define ptr @f(ptr %buffer) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @next, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare { ptr, i32 } @next(ptr, i1)
