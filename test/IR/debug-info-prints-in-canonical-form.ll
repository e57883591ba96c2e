; Fields come out in LLVM's order and without defaults; debug calls become records for passes.
; RUN: opt < %s -S | FileCheck %s --check-prefixes=CHECK,CALL
; RUN: opt < %s -S -passes=dce | FileCheck %s --check-prefixes=CHECK,RECORD

; CALL:   call void @llvm.dbg.value(metadata i32 %x, metadata ![[X:[0-9]+]], metadata !DIExpression())
; RECORD: #dbg_value(i32 %x, ![[X:[0-9]+]], !DIExpression(),
; CHECK:  ![[X]] = !DILocalVariable(name: "x", arg: 1, scope: ![[F:[0-9]+]])
; CHECK:  !DILocation(line: 0, scope: ![[F]])
define void @f(i32 %x) !dbg !3 {
  call void @llvm.dbg.value(metadata i32 %x, metadata !4, metadata !DIExpression()), !dbg !5
  ret void
}

declare void @llvm.dbg.value(metadata, metadata, metadata)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
!1 = !DIFile(filename: "f.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(unit: !0, name: "f", spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(scope: !3, file: null, line: 0, arg: 1, name: "x")
!5 = !DILocation(scope: !3, column: 0, line: 0)
