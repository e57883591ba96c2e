; The promise moves into the frame at coro.begin. An address that was stored before then still equals
; the promise's.
;
; RUN: lli %s

define i1 @differs() presplitcoroutine {
  %promise = alloca i32
  %holder = alloca ptr
  store ptr %promise, ptr %holder
  %id = call token @llvm.coro.id(i32 16, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %held = load ptr, ptr %holder
  %differs = icmp ne ptr %held, %promise
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  ret i1 %differs
}

define i32 @main() {
  %differs = call i1 @differs()
  %status = zext i1 %differs to i32
  ret i32 %status
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare ptr @llvm.coro.free(token, ptr)
