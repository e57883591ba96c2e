; Each kind of undefined behaviour stops the run with its cause, its place and the memory's history.
;
; DEFINE: %{case} =
; DEFINE: %{run} = not lli --entry-function=%{case} %s 2>&1 | FileCheck %s --check-prefix=%{case}

; REDEFINE: %{case} = after_free
; RUN: %{run}
; after_free:      error: undefined behaviour: read after free
; after_free-NEXT: at {{.*}} in @read: %v = load i32, ptr %p
; after_free-NEXT: called from {{.*}}.ll:[[@LINE+6]] in @after_free
; after_free-NEXT: allocated at {{.*}} @malloc(i64 4)
; after_free-NEXT: released at {{.*}} @free(ptr %p)
define void @after_free() {
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  call i32 @read(ptr %p)
  ret void
}

; Memory that is long dead is forgotten, and its pointers reach nothing that took its place.
; REDEFINE: %{case} = long_after_free
; RUN: %{run}
; long_after_free: read of memory that was released long ago
define void @long_after_free() {
entry:
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  br label %churn
churn:
  %count = phi i32 [ 0, %entry ], [ %next, %churn ]
  %other = call ptr @malloc(i64 4)
  call void @free(ptr %other)
  %next = add i32 %count, 1
  %more = icmp ult i32 %next, 20000
  br i1 %more, label %churn, label %out
out:
  call i32 @read(ptr %p)
  ret void
}

; REDEFINE: %{case} = after_return
; RUN: %{run}
; after_return: read of a local after its function ended
define void @after_return() {
  %p = call ptr @local()
  call i32 @read(ptr %p)
  ret void
}

; REDEFINE: %{case} = after_lifetime
; RUN: %{run}
; after_lifetime: read of a local outside its lifetime
define void @after_lifetime() {
  %p = alloca i32
  call void @llvm.lifetime.start.p0(ptr %p)
  call void @llvm.lifetime.end.p0(ptr %p)
  call i32 @read(ptr %p)
  ret void
}

; REDEFINE: %{case} = past_the_end
; RUN: %{run}
; past_the_end: read out of bounds: 4 bytes at offset 0 of 3
define void @past_the_end() {
  %p = call ptr @malloc(i64 3)
  call i32 @read(ptr %p)
  ret void
}

; REDEFINE: %{case} = misaligned
; RUN: %{run}
; misaligned: misaligned write: it needs 32 bytes, and the address has 16
define void @misaligned() {
  %p = call ptr @malloc(i64 64)
  store i8 0, ptr %p, align 32
  ret void
}

; REDEFINE: %{case} = freed_twice
; RUN: %{run}
; freed_twice: double free
define void @freed_twice() {
  %p = call ptr @malloc(i64 4)
  call void @free(ptr %p)
  call void @free(ptr %p)
  ret void
}

; REDEFINE: %{case} = freed_local
; RUN: %{run}
; freed_local: free of memory that is not on the heap
define void @freed_local() {
  %p = alloca i32
  call void @free(ptr %p)
  ret void
}

; REDEFINE: %{case} = wrong_allocator
; RUN: %{run}
; wrong_allocator: `free` of memory from `new`
define void @wrong_allocator() {
  %p = call ptr @_Znwm(i64 4)
  call void @free(ptr %p)
  ret void
}

; REDEFINE: %{case} = wrong_size
; RUN: %{run}
; wrong_size: `delete` of 24 bytes, where 32 were allocated
define void @wrong_size() {
  %p = call ptr @_Znwm(i64 32)
  call void @_ZdlPvm(ptr %p, i64 24)
  ret void
}

; REDEFINE: %{case} = nounwind
; RUN: %{run}
; nounwind: an exception leaves a function that is `nounwind`
define void @nounwind() nounwind {
  %box = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %box, ptr null, ptr null)
  ret void
}

; REDEFINE: %{case} = tail_call
; RUN: %{run}
; tail_call: read of a local during a tail call from its function
define void @tail_call() {
  %p = alloca i32
  tail call i32 @read(ptr %p)
  ret void
}

; REDEFINE: %{case} = tail_intrinsic
; RUN: %{run}
; tail_intrinsic: write of a local during a tail call
define void @tail_intrinsic() {
  %p = alloca i32
  tail call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 4, i1 false)
  ret void
}

; REDEFINE: %{case} = tail_byval
; RUN: %{run}
; tail_byval: read of a local during a tail call
define void @tail_byval() {
  %p = alloca i32
  call void @pass_on(ptr byval(i32) %p)
  ret void
}

; REDEFINE: %{case} = poison_intrinsic
; RUN: %{run}
; poison_intrinsic: the condition of a branch is undef or poison
define void @poison_intrinsic() {
  %zeros = call i8 @llvm.ctlz.i8(i8 0, i1 true)
  %c = icmp eq i8 %zeros, 8
  br i1 %c, label %out, label %out
out:
  ret void
}

; REDEFINE: %{case} = poison_signs
; RUN: %{run}
; poison_signs: the condition of a branch is undef or poison
define void @poison_signs() {
  %c = icmp samesign ult i8 1, -1
  br i1 %c, label %out, label %out
out:
  ret void
}

; REDEFINE: %{case} = poison_wide
; RUN: %{run}
; poison_wide: the condition of a branch is undef or poison
define void @poison_wide() {
  %sum = add nuw i256 -1, 1
  %c = icmp eq i256 %sum, 0
  br i1 %c, label %out, label %out
out:
  ret void
}

; REDEFINE: %{case} = poison_branch
; RUN: %{run}
; poison_branch: the condition of a branch is undef or poison
define void @poison_branch() {
  %sum = add nsw i8 127, 1
  %c = icmp eq i8 %sum, 0
  br i1 %c, label %out, label %out
out:
  ret void
}

; REDEFINE: %{case} = running
; RUN: %{run}
; running: a coroutine is resumed while it runs
define void @running() {
  call ptr @job(i1 true)
  ret void
}

; REDEFINE: %{case} = finished
; RUN: %{run}
; finished: a coroutine is resumed at its final suspend
define void @finished() {
  %h = call ptr @job(i1 false)
  call void @llvm.coro.resume(ptr %h)
  ret void
}

; REDEFINE: %{case} = homeless
; RUN: %{run}
; homeless: a coroutine is resumed after its memory is gone
define void @homeless() {
  %buffer = call ptr @malloc(i64 8)
  %next = call ptr @steps(ptr %buffer)
  call void @free(ptr %buffer)
  call ptr %next(ptr %buffer, i1 false)
  ret void
}

; From here on a limit of the interpreter stops the run, which satisfies no `not`.
; REDEFINE: %{run} = { lli --entry-function=%{case} %s 2>&1; test $? != 0; } | FileCheck %s --check-prefix=%{case}
; REDEFINE: %{case} = unknown
; RUN: %{run}
; unknown: @fopen is neither defined nor built in
define void @unknown() {
  call ptr @fopen(ptr null, ptr null)
  ret void
}

; REDEFINE: %{case} = assembly
; RUN: %{run}
; assembly: inline assembly is not supported
define void @assembly() {
  call void asm "nop", ""()
  ret void
}

; REDEFINE: %{case} = deep
; RUN: %{run}
; deep: calls nest too deeply (see --max-depth)
define void @deep() {
  call void @deep()
  ret void
}

; RUN: { lli --entry-function=endless --max-steps=1000 %s 2>&1; test $? = 1; } | FileCheck %s --check-prefix=STEPS
; STEPS: too many steps (see --max-steps)
define void @endless() {
  br label %again
again:
  br label %again
}

; RUN: lli --entry-function=leak %s 2>&1 | FileCheck %s --check-prefix=LEAK
; LEAK: warning: leaked 1 coroutine frame, allocated at {{.*}} in @job
define void @leak() {
  call ptr @job(i1 false)
  ret void
}

define i32 @read(ptr %p) {
  %v = load i32, ptr %p
  ret i32 %v
}

define void @pass_on(ptr byval(i32) %copy) {
  tail call i32 @read(ptr %copy)
  ret void
}

define ptr @local() {
  %p = alloca i32
  ret ptr %p
}

define ptr @job(i1 %resumes.itself) presplitcoroutine {
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br i1 %resumes.itself, label %resume, label %wait
resume:
  call void @llvm.coro.resume(ptr %hdl)
  br label %wait
wait:
  call i8 @llvm.coro.suspend(token none, i1 true)
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}

define ptr @steps(ptr %buffer) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr @prototype, ptr @malloc, ptr @free)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr null)
  call i1 (...) @llvm.coro.suspend.retcon.i1()
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  unreachable
}

declare ptr @prototype(ptr, i1)
declare ptr @malloc(i64)
declare void @free(ptr)
declare ptr @_Znwm(i64)
declare void @_ZdlPvm(ptr, i64)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @fopen(ptr, ptr)
