; A callee is inlined only where its code keeps its meaning. The caller takes on the restrictions
; that it knows how to merge, and gives up the promises that the callee does not make.
; RUN: opt -S -passes=inline -pass-remarks-missed=inline %s 2> %t | FileCheck %s
; RUN: FileCheck %s --check-prefix=WHY < %t

declare void @work(ptr)

define void @careful() null_pointer_is_valid sspstrong "min-legal-vector-width"="512" "stack-protector-buffer-size"="4" {
  call void @work(ptr null)
  ret void
}

; CHECK:      define void @merges() #0 {
; CHECK-NEXT:   call void @work
define void @merges() mustprogress ssp "min-legal-vector-width"="0" "no-nans-fp-math"="true" {
  call void @careful()
  ret void
}

define void @novel() "never-heard-of" { ret void }
define void @hooked() alwaysinline "instrument-function-entry"="enter" { ret void }
define void @streaming() alwaysinline "aarch64_pstate_sm_enabled" { ret void }
define void @wide() alwaysinline "target-features"="+sse2,+avx" { ret void }
define void @narrow() alwaysinline "target-features"="+sse2" { ret void }
define void @counted() {
  call void @llvm.instrprof.increment(ptr null, i64 0, i32 1, i32 0)
  ret void
}
define void @roomy() {
  %buffer = alloca [4096 x i8]
  call void @work(ptr %buffer)
  ret void
}

; CHECK-LABEL: define void @keeps_calls()
; CHECK-NEXT:    call void @novel()
; CHECK-NEXT:    call void @hooked()
; CHECK-NEXT:    call void @streaming()
; CHECK-NEXT:    call void @wide()
; CHECK-NEXT:    ret void
; WHY: 'wide' not inlined into 'keeps_calls': the attribute "target-features" is in the way
; WHY: 'novel' not inlined into 'keeps_calls': the attribute "never-heard-of" is in the way
define void @keeps_calls() "target-features"="+sse2,+sse3" {
  call void @novel()
  call void @hooked()
  call void @streaming()
  call void @wide()
  call void @narrow()
  ret void
}

; CHECK-LABEL: define void @may_recurse()
; CHECK-NEXT:    call void @counted()
; CHECK-NEXT:    call void @roomy()
; CHECK-NEXT:    call void @careful()
define void @may_recurse() {
  call void @counted()
  call void @roomy()
  call void @careful()
  ret void
}

; CHECK-LABEL: define void @does_not_recurse()
; CHECK-NEXT:    alloca [4096 x i8]
define void @does_not_recurse() norecurse {
  call void @roomy()
  ret void
}

; CHECK: attributes #0 = { null_pointer_is_valid sspstrong "min-legal-vector-width"="512" "stack-protector-buffer-size"="4" }
