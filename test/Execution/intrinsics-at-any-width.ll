; Intrinsics work on integers of any width and on vectors, and moving bits about keeps the defined
; ones defined, as when an optimiser carries a padded struct in one wide integer.
;
; RUN: lli %s | FileCheck %s --match-full-lines

@line = constant [17 x i8] c"%ld %ld %ld %ld\0A\00"
@numbers = constant [4 x i64] [i64 10, i64 20, i64 30, i64 40]
@distances = constant [1 x i32] [i32 trunc (i64 sub (i64 ptrtoint (ptr @numbers to i64), i64 ptrtoint (ptr @distances to i64)) to i32)]

define void @show(i64 %a, i64 %b, i64 %c, i64 %d) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}

; CHECK: 200 1 1000 9
define void @wide() {
  %ones = call i200 @llvm.ctpop.i200(i200 -1)
  %a = trunc i200 %ones to i64
  %big = shl i200 1, 150
  %square = call { i200, i1 } @llvm.umul.with.overflow.i200(i200 %big, i200 %big)
  %overflows = extractvalue { i200, i1 } %square, 1
  %b = zext i1 %overflows to i64
  %float = uitofp i200 %big to double
  %more = fmul double %float, 1000.0
  %back = fptoui double %more to i200
  %quotient = udiv i200 %back, %big
  %c = trunc i200 %quotient to i64
  %padded = alloca i256
  %last = getelementptr i8, ptr %padded, i64 24
  store i64 9, ptr %last
  %whole = load i256, ptr %padded
  %high = lshr i256 %whole, 192
  %d = trunc i256 %high to i64
  call void @show(i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}

; CHECK-NEXT: 9223372036854775807 1 -4 0
define void @floats_and_atomics() {
  %a = call i64 @llvm.fptosi.sat.i64.f64(double 1.0e40)
  %is.subnormal = call i1 @llvm.is.fpclass.f64(double 0x0000000000000001, i32 128)
  %b = zext i1 %is.subnormal to i64
  %c = call i64 @llvm.llround.i64.f64(double -3.5)
  %cell = alloca i64
  store i64 5, ptr %cell
  atomicrmw uinc_wrap ptr %cell, i64 5 seq_cst
  %d = load i64, ptr %cell
  call void @show(i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}

; The lanes that a mask leaves out may be out of bounds.
; CHECK-NEXT: 41 40 2 10
define void @vectors() {
  %last = getelementptr i64, ptr @numbers, i64 3
  %lanes = call <2 x i64> @llvm.masked.load.v2i64.p0(ptr %last, <2 x i1> <i1 true, i1 false>, <2 x i64> splat (i64 1))
  %a = call i64 @llvm.vector.reduce.add.v2i64(<2 x i64> %lanes)
  %reversed = call <2 x i64> @llvm.vector.reverse.v2i64(<2 x i64> %lanes)
  %b = extractelement <2 x i64> %reversed, i32 1
  %less = call { <2 x i64>, <2 x i1> } @llvm.usub.with.overflow.v2i64(<2 x i64> %lanes, <2 x i64> splat (i64 2))
  %wraps = extractvalue { <2 x i64>, <2 x i1> } %less, 1
  %bits = bitcast <2 x i1> %wraps to i2
  %c = zext i2 %bits to i64
  %first = call ptr @llvm.load.relative.i32(ptr @distances, i32 0)
  %d = load i64, ptr %first
  call void @show(i64 %a, i64 %b, i64 %c, i64 %d)
  ret void
}

define i32 @main() {
  call void @wide()
  call void @floats_and_atomics()
  call void @vectors()
  ret i32 0
}

declare i32 @printf(ptr, ...)
