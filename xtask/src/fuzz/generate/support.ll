; What generated programs call. Each entity names only those before it.
declare { ptr, i32 } @retcon_prototype(ptr, i1)
declare void @once_prototype(ptr, i1)
declare { ptr, i32 } @retcon_error_prototype(ptr, i1, ptr swifterror)
declare void @once_error_prototype(ptr, i1, ptr swifterror)
declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @printf(ptr, ...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)
declare i32 @__CxxFrameHandler3(...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare token @llvm.coro.id.retcon.once(i32, i32, ptr, ptr, ptr, ptr)
declare token @llvm.coro.id.async(i32, i32, i32, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare token @llvm.coro.save(ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare { i1, ptr } @llvm.coro.suspend.retcon.sl_i1p0s(...)
declare { ptr, i1 } @llvm.coro.suspend.async.sl_p0i1s(i32, ptr, ptr, ...)
declare ptr @llvm.coro.async.resume()
declare void @llvm.coro.await.suspend.void(ptr, ptr, ptr)
declare i1 @llvm.coro.await.suspend.bool(ptr, ptr, ptr)
declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)
declare ptr @llvm.coro.free(token, ptr)
declare void @llvm.coro.end(ptr, i1, token)
declare void @llvm.coro.end.async(ptr, i1, ...)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
declare i1 @llvm.coro.done(ptr)
declare ptr @llvm.coro.promise(ptr, i32, i1)
declare ptr @llvm.coro.noop()
declare ptr @llvm.coro.prepare.retcon(ptr)
declare ptr @llvm.coro.prepare.async(ptr)
declare i64 @llvm.coro.align.i64()
declare token @llvm.coro.alloca.alloc.i32(i32, i32)
declare ptr @llvm.coro.alloca.get(token)
declare void @llvm.coro.alloca.free(token)
declare ptr @llvm.stacksave.p0()
declare void @llvm.stackrestore.p0(ptr)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
declare ptr @aligned_alloc(i64, i64)
@state = global i32 1
@fuel = global i32 60
@kept = global ptr null
@stash = global ptr null
@shared = global [4 x i32] [i32 9, i32 8, i32 7, i32 6]
@table = constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
@finished = global i1 false
@published = global ptr null
@abandoned = global ptr null
@format = private constant [4 x i8] c"%d\0A\00"
@_ZTIi = external constant ptr
define void @show(i32 %v) noinline {
  call i32 (ptr, ...) @printf(ptr @format, i32 %v)
  ret void
}
define i32 @number() noinline {
  %old = load volatile i32, ptr @state
  %times = mul i32 %old, 1103515245
  %new = add i32 %times, 12345
  store volatile i32 %new, ptr @state
  %high = lshr i32 %new, 16
  ret i32 %high
}
define i1 @toss() noinline {
  %fuel = load i32, ptr @fuel
  %less = sub i32 %fuel, 1
  store i32 %less, ptr @fuel
  %has.fuel = icmp sgt i32 %fuel, 0
  %number = call i32 @number()
  %heads = trunc i32 %number to i1
  %both = and i1 %heads, %has.fuel
  ret i1 %both
}
define void @keep(ptr %p) noinline {
  store volatile ptr %p, ptr @kept
  ret void
}
define void @bump(ptr captures(none) %p) noinline {
  %old = load i32, ptr %p
  call void @show(i32 %old)
  %new = add i32 %old, 1
  store i32 %new, ptr %p
  ret void
}
define void @poke() noinline {
  %p = load volatile ptr, ptr @kept
  %is.null = icmp eq ptr %p, null
  br i1 %is.null, label %out, label %write
write:
  call void @bump(ptr %p)
  br label %out
out:
  ret void
}
define void @bump_held(ptr captures(none) %holder) noinline {
  %p = load ptr, ptr %holder
  call void @bump(ptr %p)
  ret void
}
define i32 @throw() noreturn {
  %box = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %box, ptr @_ZTIi, ptr null)
  unreachable
}
define i32 @may_throw() noinline {
  %throws = call i1 @toss()
  br i1 %throws, label %throw, label %out
throw:
  call i32 @throw()
  unreachable
out:
  %number = call i32 @number()
  ret i32 %number
}
define void @fail(i32 %code, ptr swifterror %slot) {
  %old = load ptr, ptr %slot
  %error = getelementptr i8, ptr %old, i32 %code
  store ptr %error, ptr %slot
  ret void
}
define i32 @fail_or_throw(ptr swifterror %slot) noinline {
  %code = call i32 @may_throw()
  call void @fail(i32 %code, ptr swifterror %slot)
  ret i32 %code
}
define void @await_later(ptr %awaiter, ptr %h) {
  call void @bump(ptr %awaiter)
  ret void
}
define void @await_keep(ptr %awaiter, ptr %h) {
  call void @keep(ptr %awaiter)
  ret void
}
define void @await_plainly(ptr %awaiter, ptr %h) {
  %old = load i32, ptr %awaiter
  %new = add i32 %old, 3
  store i32 %new, ptr %awaiter
  ret void
}
define void @await_reading(ptr %awaiter, ptr %h) {
  call void @poke()
  %value = load i32, ptr %awaiter
  call void @show(i32 %value)
  ret void
}
define i1 @await_if_odd(ptr %awaiter, ptr %h) {
  %value = load i32, ptr %awaiter
  %suspends = trunc i32 %value to i1
  ret i1 %suspends
}
define ptr @await_plain_transfer(ptr %awaiter, ptr %h) {
  store i32 4, ptr %awaiter
  %noop = call ptr @llvm.coro.noop()
  ret ptr %noop
}
define void @await_destroy(ptr %awaiter, ptr %h) {
  call void @llvm.coro.destroy(ptr %h)
  ret void
}
define void @await_now(ptr %awaiter, ptr %h) {
  call void @llvm.coro.resume(ptr %h)
  ret void
}
define i1 @await_maybe(ptr %awaiter, ptr %h) {
  %suspends = call i1 @toss()
  ret i1 %suspends
}
define ptr @await_transfer(ptr %awaiter, ptr %h) {
  %noop = call ptr @llvm.coro.noop()
  ret ptr %noop
}
define ptr @await_self(ptr %awaiter, ptr %h) {
  ret ptr %h
}
define void @resume_published() noinline {
  %h = load ptr, ptr @published
  call void @llvm.coro.resume(ptr %h)
  ret void
}
define void @destroy_abandoned() noinline {
  %h = load ptr, ptr @abandoned
  %is.null = icmp eq ptr %h, null
  br i1 %is.null, label %out, label %destroy
destroy:
  call void @llvm.coro.destroy(ptr %h)
  br label %out
out:
  ret void
}
define ptr @same_context(ptr %context) {
  ret ptr %context
}
define swifttailcc void @park(ptr %continuation, ptr %context) {
  store ptr %continuation, ptr %context
  ret void
}
