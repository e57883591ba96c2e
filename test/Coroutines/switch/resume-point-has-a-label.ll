; A debugger can stop where a coroutine goes on, and tell from the index where that will be.
; RUN: opt -S -passes=coro-split %s | FileCheck %s
; RUN: opt -S -passes='coro-split<lean>' %s | FileCheck %s
; CHECK-LABEL: define internal fastcc void @f.resume(
; CHECK: #dbg_label([[LABEL:![0-9]+]],
; CHECK: [[LABEL]] = !DILabel({{.*}} name: "__coro_resume_0", {{.*}} line: 5, column: 3, isArtificial: true, coroSuspendIdx: 0)

define ptr @f() presplitcoroutine !dbg !3 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false), !dbg !4
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

declare ptr @malloc(i64)
declare void @free(ptr)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), scopeLine: 1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 5, column: 3, scope: !3)
