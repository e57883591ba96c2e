; Unused discardable globals go, cycles included; a comdat stays or goes as a whole.
; RUN: opt < %s -S -passes=globaldce | FileCheck %s --implicit-check-not=dead

$pair = comdat any

; CHECK: @table = global
; CHECK: @partner = linkonce_odr
@table = global [1 x ptr] [ptr @used]
@partner = linkonce_odr global i32 0, comdat($pair)
@dead.table = internal global ptr @dead.cycle

; CHECK: define linkonce_odr void @used()
define linkonce_odr void @used() comdat($pair) {
  ret void
}

define internal void @dead.cycle() {
  call void @dead.declaration(ptr @dead.table)
  ret void
}

declare void @dead.declaration(ptr)
