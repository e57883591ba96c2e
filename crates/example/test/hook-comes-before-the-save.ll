; Each suspend gets a numbered call of the hook, before its save if it has one. The pass goes in a
; pipeline with corolit's own, and is watched like them.
; RUN: opt -S -passes='trace-suspends<first=7>' %s | FileCheck %s
; CHECK:      call void @on_suspend(i32 7)
; CHECK-NEXT: %save = call token @llvm.coro.save
; CHECK:      call void @on_suspend(i32 8)
; CHECK-NEXT: %second = call i8 @llvm.coro.suspend

; RUN: opt -S -passes='trace-suspends,default<O0>' %s | FileCheck %s --check-prefix=SPLIT
; SPLIT-LABEL: define {{.*}} @twice.resume(
; SPLIT:       call void @on_suspend(i32 1)

; RUN: opt -disable-output -passes=trace-suspends -pass-remarks=trace -print-after=trace-suspends \
; RUN:   -stats %s 2>&1 | FileCheck %s --check-prefix=WATCH
; WATCH: remark: <unknown>:0:0: traced 2 suspends in @twice
; WATCH: ; *** IR Dump After trace-suspends on twice ***
; WATCH: 2 trace-suspends - Number of suspends traced

define ptr @twice(ptr %memory, i64 %n) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %save = call token @llvm.coro.save(ptr %handle)
  %first = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %first, label %out [ i8 0, label %again ]
again:
  call void @use(i64 %n)
  %second = call i8 @llvm.coro.suspend(token none, i1 false)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare void @use(i64)
