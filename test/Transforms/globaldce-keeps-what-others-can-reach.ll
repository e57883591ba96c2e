; Unused discardable globals go, cycles included; a comdat stays or goes as a whole, with its
; aliases. What coverage instrumentation has yet to read stays too.
; RUN: opt < %s -S -passes=globaldce | FileCheck %s --implicit-check-not=dead

$pair = comdat any

; CHECK: @table = global
; CHECK: @partner = linkonce_odr
@table = global [1 x ptr] [ptr @used]
@partner = linkonce_odr global i32 0, comdat($pair)
@dead.table = internal global ptr @dead.cycle

; CHECK: @__llvm_coverage_names = internal
; CHECK: @record = private
; CHECK: @other.name = linkonce_odr alias
@__llvm_coverage_names = internal constant [0 x ptr] []
@record = private global i8 0, !associated !{ptr @table}
@other.name = linkonce_odr alias i32, ptr @partner

; CHECK: define internal void @counted()
define internal void @counted() {
  call void @llvm.instrprof.increment(ptr null, i64 0, i32 1, i32 0)
  ret void
}

; CHECK: define linkonce_odr void @used()
define linkonce_odr void @used() comdat($pair) {
  ret void
}

define internal void @dead.cycle() {
  call void @dead.declaration(ptr @dead.table)
  ret void
}

declare void @dead.declaration(ptr)
