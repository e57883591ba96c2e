; Inlined code unwinds to where the invoke did, works on a copy of a byval argument, and keeps
; musttail only at a musttail call. A coroutine that is not split yet is never inlined.
; RUN: opt -S -passes=inline -verify-each %s | FileCheck %s

declare void @work(ptr)
declare i32 @next(i32)
declare i32 @personality(...)

define i32 @guarded(ptr byval(i64) %p) personality ptr @personality {
entry:
  call void @work(ptr %p)
  invoke void @work(ptr null) to label %done unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
done:
  ret i32 7
}

; CHECK-LABEL: @catches(
; CHECK:      %p.i = alloca i64
; CHECK:      @llvm.memcpy.p0.p0.i64(ptr %p.i, ptr %q, i64 8,
; CHECK-NEXT: invoke void @work(ptr %p.i)
; CHECK-NEXT:   unwind label %caught
; CHECK:      %e.i = landingpad
; CHECK-NEXT:   cleanup
; CHECK-NEXT:   catch ptr null
; CHECK:      br label %caught.body
; CHECK:      ret i32 7
; CHECK:      %code.lpad-body = phi i32 [ %code, %caught ], [ 1, %pad.i ]
define i32 @catches(ptr %q) personality ptr @personality {
entry:
  %r = invoke i32 @guarded(ptr byval(i64) %q) to label %fine unwind label %caught
fine:
  ret i32 %r
caught:
  %code = phi i32 [ 1, %entry ]
  %e = landingpad { ptr, i32 } catch ptr null
  ret i32 %code
}

define i32 @forward(i32 %x) {
  %r = musttail call i32 @next(i32 %x)
  ret i32 %r
}

; CHECK-LABEL: @twice(
; CHECK-NEXT: [[A:%.*]] = call i32 @next(i32 %x)
; CHECK-NEXT: [[B:%.*]] = musttail call i32 @next(i32 [[A]])
; CHECK-NEXT: ret i32 [[B]]
define i32 @twice(i32 %x) {
  %a = call i32 @forward(i32 %x)
  %b = musttail call i32 @forward(i32 %a)
  ret i32 %b
}

define void @unsplit() presplitcoroutine alwaysinline {
  ret void
}

; CHECK-LABEL: @starts(
; CHECK-NEXT: call void @unsplit()
define void @starts() {
  call void @unsplit()
  ret void
}

@local = thread_local global i32 0

define ptr @address() {
  ret ptr @local
}

; The address stays an instruction, since a constant would be worked out again after a suspend.
; CHECK-LABEL: @remembers(
; CHECK-NEXT: [[P:%.*]] = freeze ptr @local
; CHECK-NEXT: call void @work(ptr [[P]])
define void @remembers() {
  %p = call ptr @address()
  call void @work(ptr %p)
  ret void
}
