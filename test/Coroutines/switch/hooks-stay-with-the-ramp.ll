; -finstrument-functions reports the call of a coroutine, and not each resume. The hook that is for
; the functions left after inlining is for the parts too.
; RUN: opt -S -O0 %s | FileCheck %s
; CHECK: define ptr @f({{.*}} [[RAMP:#[0-9]+]] {
; CHECK: define {{.*}} @f.resume({{.*}} [[PART:#[0-9]+]] {
; CHECK: attributes [[RAMP]] = { "instrument-function-entry"="enter" "instrument-function-entry-inlined"="mcount" }
; CHECK: attributes [[PART]] = { "instrument-function-entry-inlined"="mcount" }

define ptr @f(ptr %memory) presplitcoroutine "instrument-function-entry"="enter" "instrument-function-entry-inlined"="mcount" {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %result = call i8 @llvm.coro.suspend(token none, i1 false)
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}
