; A callee that grows its stack stays a call where it unwinds to a funclet, as nothing there could
; give the stack back.
; RUN: opt -S -passes=always-inline -pass-remarks-missed=inline %s 2>&1 | FileCheck %s

; CHECK: 'grows' not inlined into 'f': an exception into a funclet would not give its stack back
; CHECK: invoke void @grows(

define void @grows(i32 %n) alwaysinline {
  %memory = alloca i8, i32 %n
  call void @use(ptr %memory)
  ret void
}

define void @f(i32 %n) personality ptr @__CxxFrameHandler3 {
entry:
  invoke void @grows(i32 %n) to label %out unwind label %pad
pad:
  %cleanup = cleanuppad within none []
  cleanupret from %cleanup unwind to caller
out:
  ret void
}

declare void @use(ptr)
declare i32 @__CxxFrameHandler3(...)
