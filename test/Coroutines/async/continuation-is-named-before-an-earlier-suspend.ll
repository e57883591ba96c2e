; A coro.async.resume names its continuation wherever it stands.
; RUN: opt -S -passes='default<O0>' %s | lli | FileCheck %s
; CHECK: arrived

@task.info = global <{ i32, i32 }> <{ i32 0, i32 16 }>
@message = private constant [8 x i8] c"arrived\00"

define swifttailcc void @task(ptr swiftasync %context) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @task.info)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %first = call ptr @llvm.coro.async.resume()
  %second = call ptr @llvm.coro.async.resume()
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %first, ptr @same_context, ptr @hop, ptr %first, ptr %context)
  call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %second, ptr @same_context, ptr @hop, ptr %second, ptr %context)
  call i32 @puts(ptr @message)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false)
  unreachable
}

define ptr @same_context(ptr %context) {
  ret ptr %context
}

define swifttailcc void @hop(ptr %continuation, ptr %context) {
  musttail call swifttailcc void %continuation(ptr swiftasync %context)
  ret void
}

define i32 @main() {
  %context = call ptr @malloc(i64 64)
  %task = call ptr @llvm.coro.prepare.async(ptr @task)
  call swifttailcc void %task(ptr swiftasync %context)
  call void @free(ptr %context)
  ret i32 0
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare i32 @puts(ptr)
declare { ptr } @llvm.coro.suspend.async.sl_p0s(i32, ptr, ptr, ...)
