; nounwind and nocapture are inferred callees first, and never for a replaceable definition.
; RUN: opt -S -passes=inferattrs,function-attrs %s | FileCheck %s

@kept = global ptr null
declare i32 @puts(ptr nocapture)
declare void @unknown()

; CHECK: define void @prints(ptr nocapture %p) [[QUIET:#[0-9]+]] {
define void @prints(ptr %p) {
  call i32 @puts(ptr %p)
  ret void
}

; CHECK: define void @keeps(ptr %p, ptr nocapture %q) {
define void @keeps(ptr %p, ptr %q) {
  %field = getelementptr i8, ptr %p, i64 8
  store ptr %field, ptr @kept
  call void @prints(ptr %q)
  call void @unknown()
  ret void
}

; CHECK: define weak void @replaceable(ptr %p) {
define weak void @replaceable(ptr %p) {
  ret void
}

; CHECK: attributes [[QUIET]] = { nounwind }
