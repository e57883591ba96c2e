; Clang gives an await wrapper no target. It gets its coroutine's, so that await_suspend is inlined
; and the awaiter is seen not to escape. A wrapper that another function names stays as it is.
; RUN: opt -S -passes='inferattrs,cgscc(inline,function-attrs)' %s | FileCheck %s

define linkonce_odr void @await_suspend(ptr %awaiter) "target-features"="+avx" {
  ret void
}

; CHECK-LABEL: define internal void @own(ptr nocapture %awaiter,
; CHECK-NEXT: ret void
define internal void @own(ptr %awaiter, ptr %handle) {
  call void @await_suspend(ptr %awaiter)
  ret void
}

; CHECK-LABEL: define internal void @shared(ptr %awaiter, ptr nocapture %handle) {
; CHECK-NEXT: call void @await_suspend
define internal void @shared(ptr %awaiter, ptr %handle) {
  call void @await_suspend(ptr %awaiter)
  ret void
}

define ptr @elsewhere() {
  ret ptr @shared
}

; CHECK-LABEL: define void @coroutine(
; CHECK-NEXT: (ptr nocapture %awaiter, ptr %handle, ptr @own)
; CHECK-NEXT: (ptr %awaiter, ptr %handle, ptr @shared)
define void @coroutine(ptr %awaiter, ptr %handle) presplitcoroutine "target-features"="+avx" {
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %handle, ptr @own)
  call void @llvm.coro.await.suspend.void(ptr %awaiter, ptr %handle, ptr @shared)
  ret void
}

declare void @llvm.coro.await.suspend.void(ptr, ptr, ptr)
