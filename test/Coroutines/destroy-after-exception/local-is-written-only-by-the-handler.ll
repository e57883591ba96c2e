; A local is in the frame if it is written on the way out by an exception, and read by the destroy.
; RUN: lli %s | FileCheck %s --match-full-lines
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s --match-full-lines
; RUN: opt -S -passes='default<O2>' %s | lli | FileCheck %s --match-full-lines

; CHECK: 7
; CHECK-NOT: {{.}}

define ptr @f(i32 %n) presplitcoroutine personality ptr @__gxx_personality_v0 {
entry:
  %x = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  invoke void @throw() to label %last unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup
  store volatile i32 %n, ptr %x
  call void @llvm.coro.end(ptr null, i1 true, token none)
  resume { ptr, i32 } %e
last:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %out [ i8 0, label %never  i8 1, label %done ]
never:
  unreachable
done:
  %v = load volatile i32, ptr %x
  call void @show(i32 %v)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() personality ptr @__gxx_personality_v0 {
  %handle = call ptr @f(i32 7)
  invoke void @llvm.coro.resume(ptr %handle) to label %never unwind label %caught
never:
  ret i32 1
caught:
  %e = landingpad { ptr, i32 } catch ptr null
  %box = extractvalue { ptr, i32 } %e, 0
  call ptr @__cxa_begin_catch(ptr %box)
  call void @__cxa_end_catch()
  call void @llvm.coro.destroy(ptr %handle)
  ret i32 0
}

define void @throw() noinline {
  %box = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %box, ptr @_ZTIi, ptr null)
  unreachable
}

define void @show(i32 %v) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret void
}

@format = constant [4 x i8] c"%d\0A\00"
@_ZTIi = external constant ptr

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
