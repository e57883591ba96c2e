; A frame moves to its caller's stack when every path destroys it before the caller returns and
; before the same site runs again. Each refusal says what stood in the way.
; RUN: opt -S -O2 -verify-each -pass-remarks=coro-elide -pass-remarks-missed=coro-elide %s 2>%t | FileCheck %s
; RUN: FileCheck --check-prefix=REMARK %s < %t

; REMARK: 'counter' elided in 'both_arms' (frame_size=24, align=8)
; CHECK-LABEL: @both_arms(
; CHECK-NOT: @malloc
; CHECK: }
define void @both_arms(i1 %c) {
entry:
  %h = call ptr @counter(i32 65)
  br i1 %c, label %more, label %less
more:
  call void @llvm.coro.resume(ptr %h)
  call void @llvm.coro.destroy(ptr %h)
  ret void
less:
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

; REMARK: not elided in 'one_arm' {{.*}}: the ret in %{{.*}} returns before it is destroyed
; CHECK-LABEL: @one_arm(
; CHECK: @malloc
define void @one_arm(i1 %c) {
entry:
  %h = call ptr @counter(i32 65)
  br i1 %c, label %drop, label %done
drop:
  call void @llvm.coro.destroy(ptr %h)
  br label %done
done:
  ret void
}

; REMARK: not elided in 'overlapping' {{.*}} starts it again before it is destroyed
; CHECK-LABEL: @overlapping(
; CHECK: @malloc
define void @overlapping() {
entry:
  br label %loop
loop:
  %h = call ptr @counter(i32 65)
  %again = call i1 @adopt(ptr %h) nounwind
  br i1 %again, label %loop, label %done
done:
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

declare i1 @adopt(ptr)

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
