; A reload for a suspend to yield does not serve the code after that suspend.
; RUN: opt -S -passes='coro-split<pack>,mem2reg' %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @f.resume.2(
; CHECK: [[N:%.*]] = load i32
; CHECK: call void @use(i32 [[N]])

define { ptr, i32 } @f(ptr %buffer, i32 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %twice = add i32 %n, %n
  %s0 = call i1 (...) @llvm.coro.suspend.retcon.i1(i32 0)
  br i1 %s0, label %out, label %second
second:
  %s1 = call i1 (...) @llvm.coro.suspend.retcon.i1(i32 %twice)
  br i1 %s1, label %out, label %third
third:
  %s2 = call i1 (...) @llvm.coro.suspend.retcon.i1(i32 %n)
  br i1 %s2, label %out, label %last
last:
  call void @use(i32 %n)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

declare { ptr, i32 } @prototype(ptr, i1)
declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32)
