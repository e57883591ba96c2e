; An object takes memory only as far as it is written. Too much of that, or a huge value, is refused
; at once. A long memmove, which goes piece by piece, reads each byte before it overwrites it.
;
; RUN: lli --entry-function=sparse %s
; RUN: { lli --entry-function=filled %s 2>&1; test $? = 1; } | FileCheck %s --check-prefix=FILLED
; RUN: { lli --entry-function=whole %s 2>&1; test $? = 1; } | FileCheck %s --check-prefix=WHOLE
; RUN: lli --entry-function=overlapping %s
; FILLED: too much memory in use (see --max-memory)
; WHOLE: a value of type [4294967295 x i8] is not supported

@huge = global [4294967295 x i8] zeroinitializer

define i8 @sparse() {
  %last = load i8, ptr getelementptr (i8, ptr @huge, i64 4294967294)
  ret i8 %last
}

define void @filled() {
  call void @llvm.memset.p0.i64(ptr @huge, i8 1, i64 4294967295, i1 false)
  ret void
}

define void @whole() {
  load [4294967295 x i8], ptr @huge
  ret void
}

; A mark goes up by 5000 bytes, down by 5000 and stays in one place.
define i8 @overlapping() {
  %high = getelementptr i8, ptr @huge, i64 5000
  %higher = getelementptr i8, ptr @huge, i64 10000
  store i8 7, ptr %high
  call void @llvm.memmove.p0.p0.i64(ptr %high, ptr @huge, i64 20000, i1 false)
  %raised = load i8, ptr %higher
  call void @llvm.memmove.p0.p0.i64(ptr @huge, ptr %high, i64 20000, i1 false)
  %lowered = load i8, ptr %high
  %sum = add i8 %raised, %lowered
  %wrong = sub i8 %sum, 14
  ret i8 %wrong
}

declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
