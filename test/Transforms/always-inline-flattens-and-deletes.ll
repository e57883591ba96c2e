; Nested requests are all met, a cycle of them ends, and a callee that is no longer used goes.
; RUN: opt -S -passes=always-inline -verify-each %s | FileCheck %s --implicit-check-not=@gone

declare void @work(i32)

define internal void @gone.inner() alwaysinline {
  call void @work(i32 1)
  ret void
}

define internal void @gone.outer() alwaysinline {
  call void @gone.inner()
  call void @ping()
  call void @named()
  ret void
}

define internal void @ping() alwaysinline {
  call void @gone.pong()
  ret void
}

define internal void @gone.pong() alwaysinline {
  call void @ping()
  ret void
}

; CHECK-LABEL: define internal void @named(
; CHECK-NEXT:    call void @work(i32 1)
define internal void @named() alwaysinline {
  call void @gone.inner()
  ret void
}

; CHECK-LABEL: define ptr @user(
; CHECK-NEXT:    call void @work(i32 1)
; CHECK-NEXT:    call void @ping()
; CHECK-NEXT:    call void @work(i32 1)
; CHECK-NEXT:    ret ptr @named
define ptr @user() {
  call void @gone.outer()
  ret ptr @named
}
