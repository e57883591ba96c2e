; Wide integers, floats, vectors, atomics and variadic calls give what a native build prints.
;
; RUN: lli %s | FileCheck %s --match-full-lines --strict-whitespace
;      CHECK:-3 1431655765 9 7 12 42
; CHECK-NEXT:[  0.33] [1.0e+10] [0.0001] [-0042] [ff  ] [ab]
target triple = "x86_64-pc-linux-gnu"

@numbers = constant [19 x i8] c"%d %d %d %d %d %d\0A\00"
@fields = constant [44 x i8] c"[%6.2f] [%.1e] [%g] [%05d] [%-4x] [%.2s]\0A\00\00\00"
@letters = constant [3 x i8] c"abc"

define i32 @second(i32 %count, ...) {
  %list = alloca [3 x ptr]
  call void @llvm.va_start.p0(ptr %list)
  %skipped = va_arg ptr %list, i64
  %second = va_arg ptr %list, i32
  ret i32 %second
}

define i32 @main() {
  %rounded = fptosi double -3.9 to i32
  %high = shl i256 1, 200
  %third = udiv i256 %high, 3
  %low = trunc i256 %third to i32
  %mask = icmp sgt <4 x i32> <i32 1, i32 -1, i32 0, i32 5>, zeroinitializer
  %bits = bitcast <4 x i1> %mask to i4
  %lanes = zext i4 %bits to i32
  %cell = alloca i32
  store i32 7, ptr %cell
  %old = atomicrmw add ptr %cell, i32 5 seq_cst
  %new = load i32, ptr %cell
  %passed = call i32 (i32, ...) @second(i32 2, i64 1, i32 42)
  call i32 (ptr, ...) @printf(ptr @numbers, i32 %rounded, i32 %low, i32 %lanes, i32 %old, i32 %new, i32 %passed)
  %part = fdiv double 1.0, 3.0
  call i32 (ptr, ...) @printf(ptr @fields, double %part, double 1.0e10, double 1.0e-4, i32 -42, i32 255, ptr @letters)
  ret i32 0
}

declare i32 @printf(ptr, ...)
