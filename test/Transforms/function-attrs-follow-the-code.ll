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

; The linker may pick a copy that still has the store or the call that this one has lost.
; CHECK: define linkonce_odr void @inline_function(ptr %p) {
define linkonce_odr void @inline_function(ptr %p) {
  ret void
}

; CHECK: define weak_odr void @instantiation(ptr %p) {
define weak_odr void @instantiation(ptr %p) {
  ret void
}

; CHECK: define available_externally void @copy(ptr %p) {
define available_externally void @copy(ptr %p) {
  ret void
}

; Other exceptions never enter this pad, so they need no `resume` to leave.
; CHECK: define void @catches_one_type() personality
define void @catches_one_type() personality ptr @unknown {
  invoke void @unknown() to label %out unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr @kept
  br label %out
out:
  ret void
}

; CHECK: define void @catches_all() [[QUIET]] personality
define void @catches_all() personality ptr @unknown {
  invoke void @unknown() to label %out unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr null
  br label %out
out:
  ret void
}

; The search for a handler passes over a cleanup, even one that never resumes.
; CHECK: define void @cleans_up() personality
define void @cleans_up() personality ptr @unknown {
  invoke void @unknown() to label %out unwind label %pad
pad:
  landingpad { ptr, i32 } cleanup
  br label %out
out:
  ret void
}

; CHECK: define void @throws_by_intrinsic() {
define void @throws_by_intrinsic() {
  call void @llvm.wasm.throw(i32 0, ptr null)
  unreachable
}

; CHECK: define void @calls_unknown_intrinsic() {
define void @calls_unknown_intrinsic() {
  call void @llvm.novelty()
  ret void
}

; CHECK: attributes [[QUIET]] = { nounwind }
