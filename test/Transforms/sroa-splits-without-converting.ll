; sroa follows constant offsets and copies, keeps pointers pointers, and leaves in memory only the
; bytes that are used as two types. A lifetime marker ends what a promoted local held.
; RUN: opt -S -passes=sroa -verify-each %s | FileCheck %s

declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(i64, ptr)
declare void @use(i32)

; CHECK-LABEL: @copied(
; CHECK-NEXT: ret ptr %p
define ptr @copied(ptr %p) {
  %a = alloca { i32, ptr }
  %b = alloca { i32, ptr }
  %in = getelementptr { i32, ptr }, ptr %a, i32 0, i32 1
  store ptr %p, ptr %in
  call void @llvm.memcpy.p0.p0.i64(ptr %b, ptr %a, i64 16, i1 false)
  %out = getelementptr i8, ptr %b, i64 8
  %v = load ptr, ptr %out
  ret ptr %v
}

; CHECK-LABEL: @punned(
; CHECK-NEXT: [[M:%.*]] = alloca [4 x i8], align 4
; CHECK-NEXT: store float %f, ptr [[M]]
; CHECK-NEXT: %bits = load i32, ptr [[M]]
; CHECK-NEXT: add i32 %bits, 7
define i32 @punned(float %f) {
  %a = alloca [2 x i32], align 8
  %second = getelementptr i8, ptr %a, i64 4
  store i32 7, ptr %a
  store float %f, ptr %second
  %bits = load i32, ptr %second
  %seven = load i32, ptr %a
  %sum = add i32 %bits, %seven
  ret i32 %sum
}

; CHECK-LABEL: @scoped(
; CHECK: loop:
; CHECK-NEXT: br i1 %c
; CHECK: %x.0 = phi i32 [ 1, %set ], [ undef, %loop ]
; CHECK-NEXT: call void @use(i32 %x.0)
define void @scoped(i1 %c) {
entry:
  %x = alloca i32
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(i64 4, ptr %x)
  br i1 %c, label %set, label %read
set:
  store i32 1, ptr %x
  br label %read
read:
  %v = load i32, ptr %x
  call void @use(i32 %v)
  br label %loop
}
