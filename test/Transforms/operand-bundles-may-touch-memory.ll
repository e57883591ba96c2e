; An unknown bundle may read and write anything, unless the call itself says otherwise. A deopt
; bundle only reads, and volatile assembly is never reused.
; RUN: opt -S -passes=early-cse %s | FileCheck %s

declare i32 @pure() memory(none) nounwind willreturn

; CHECK-LABEL: define i32 @unknown(
; CHECK-NEXT:    store i32 1
; CHECK-NEXT:    call i32 @pure() [ "x"() ]
; CHECK-NEXT:    load
define i32 @unknown(ptr %p) {
  store i32 1, ptr %p
  call i32 @pure() [ "x"() ]
  call i32 @pure() memory(none) [ "x"() ]
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @reads(
; CHECK-NEXT:    store i32 1
; CHECK-NEXT:    call
; CHECK-NEXT:    store i32 %r
define i32 @reads(ptr %p) {
  store i32 1, ptr %p
  %r = call i32 @pure() [ "deopt"() ]
  store i32 %r, ptr %p
  ret i32 %r
}

; CHECK-LABEL: define i32 @clock(
; CHECK-COUNT-2: call i32 asm
define i32 @clock() {
  %a = call i32 asm sideeffect "rdtsc", "=r"() memory(none) nounwind willreturn
  %b = call i32 asm sideeffect "rdtsc", "=r"() memory(none) nounwind willreturn
  %d = sub i32 %b, %a
  ret i32 %d
}
