; In optimized code a variable is where its last #dbg_value says, so each part says it again. One
; that has two values on the ways to the suspend is left unknown.
; RUN: opt -S -passes='coro-split<pack>' %s | FileCheck %s

; CHECK-LABEL: define {{.*}} @f.resume(
; CHECK: #dbg_value(ptr %handle, [[N:![0-9]+]], !DIExpression(DW_OP_plus_uconst, 16, DW_OP_deref)
; CHECK-NOT: #dbg_value
; CHECK: call void @use(
; CHECK: [[N]] = !DILocalVariable(name: "n"

define ptr @f(i32 %n, i1 %c) presplitcoroutine !dbg !3 {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
    #dbg_value(i32 %n, !4, !DIExpression(), !6)
    #dbg_value(i32 %n, !5, !DIExpression(), !6)
  br i1 %c, label %change, label %wait
change:
    #dbg_value(i32 0, !5, !DIExpression(), !6)
  br label %wait
wait:
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @use(i32 %n)
  br label %release
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, isOptimized: true, emissionKind: FullDebug)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "n", scope: !3, type: !7)
!5 = !DILocalVariable(name: "either", scope: !3, type: !7)
!6 = !DILocation(line: 2, scope: !3)
!7 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(i32) nounwind
