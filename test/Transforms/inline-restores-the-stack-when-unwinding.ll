; An exception out of inlined code gives back its dynamic allocas, as a return does. Otherwise a loop
; that catches would fill the stack, and a coroutine would hold them across its next suspend.
; RUN: opt -S -passes=always-inline -verify-each %s | FileCheck %s

declare void @work(ptr)
declare i32 @personality(...)

define internal void @scratch(i32 %size) alwaysinline {
  %room = alloca i8, i32 %size
  call void @work(ptr %room)
  ret void
}

; CHECK-LABEL: define void @retry(
; CHECK:      %savedstack = call ptr @llvm.stacksave.p0()
; CHECK:      invoke void @work(ptr %room.i)
; CHECK-NEXT:   unwind label %unwind.i
; CHECK:      unwind.i:
; CHECK-NEXT:   landingpad
; CHECK-NEXT:     cleanup
; CHECK-NEXT:     catch ptr null
; CHECK-NEXT:   call void @llvm.stackrestore.p0(ptr %savedstack)
; CHECK-NEXT:   br label %pad.body
define void @retry(i32 %size) personality ptr @personality {
entry:
  br label %again
again:
  invoke void @scratch(i32 %size) to label %done unwind label %pad
pad:
  landingpad { ptr, i32 } catch ptr null
  br label %again
done:
  ret void
}
