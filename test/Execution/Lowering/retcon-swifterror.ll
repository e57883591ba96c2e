; A swifterror argument cannot be stored in the frame. Errors set in the ramp and in a
; continuation must each reach the slot passed to that particular call.
;
; RUN: lli %s | %{check}
; RUN: opt -S -passes='default<O0>' %s | lli | %{check}
; RUN: opt -S -passes='default<O2>' %s | lli | %{check}
;
; CHECK: value 5 error 11
; CHECK-NEXT: value 6 error 22

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

@first_error = constant i32 11
@second_error = constant i32 22
@msg.value.error = private constant [19 x i8] c"value %d error %d\0A\00"

declare swiftcc { ptr, i32 } @next_proto(ptr, i1 zeroext, ptr swifterror)

define swiftcc void @fail(ptr %with, ptr swifterror %error) noinline {
  store ptr %with, ptr %error
  ret void
}

define swiftcc { ptr, i32 } @job(ptr %buffer, i32 %n, ptr swifterror %error) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.retcon(i32 32, i32 8, ptr %buffer, ptr @next_proto, ptr @malloc, ptr @free)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  call swiftcc void @fail(ptr @first_error, ptr swifterror %error)
  %in0 = call { i1, ptr } (...) @llvm.coro.suspend.retcon.sl_i1p0s(i32 %n)
  %abort0 = extractvalue { i1, ptr } %in0, 0
  br i1 %abort0, label %stop, label %second
second:
  call swiftcc void @fail(ptr @second_error, ptr swifterror %error)
  %m = add i32 %n, 1
  %in1 = call { i1, ptr } (...) @llvm.coro.suspend.retcon.sl_i1p0s(i32 %m)
  br label %stop
stop:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  unreachable
}

define i32 @main() {
  %buf = alloca [32 x i8], align 8
  %slot = alloca swifterror ptr
  store ptr null, ptr %slot
  %f = call ptr @llvm.coro.prepare.retcon(ptr @job)
  %r0 = call swiftcc { ptr, i32 } %f(ptr %buf, i32 5, ptr swifterror %slot)
  %e0 = load ptr, ptr %slot
  %c0 = load i32, ptr %e0
  %v0 = extractvalue { ptr, i32 } %r0, 1
  call i32 (ptr, ...) @printf(ptr @msg.value.error, i32 %v0, i32 %c0)
  store ptr null, ptr %slot
  %k0 = extractvalue { ptr, i32 } %r0, 0
  %r1 = call swiftcc { ptr, i32 } %k0(ptr %buf, i1 zeroext false, ptr swifterror %slot)
  %e1 = load ptr, ptr %slot
  %c1 = load i32, ptr %e1
  %v1 = extractvalue { ptr, i32 } %r1, 1
  call i32 (ptr, ...) @printf(ptr @msg.value.error, i32 %v1, i32 %c1)
  store ptr null, ptr %slot
  %k1 = extractvalue { ptr, i32 } %r1, 0
  %r2 = call swiftcc { ptr, i32 } %k1(ptr %buf, i1 zeroext false, ptr swifterror %slot)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare { i1, ptr } @llvm.coro.suspend.retcon.sl_i1p0s(...)
declare void @llvm.coro.end(ptr, i1, token)
declare ptr @llvm.coro.prepare.retcon(ptr)
