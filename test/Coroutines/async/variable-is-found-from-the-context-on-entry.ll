; A continuation's variables are described by the register that its context came in.
; RUN: opt -S -mtriple=x86_64-apple-macosx -passes=coro-split %s | FileCheck %s -DENTRY='DW_OP_LLVM_entry_value, 1, '
; RUN: opt -S -mtriple=i386-apple-macosx -passes=coro-split %s | FileCheck %s -DENTRY=
; CHECK-LABEL: define swifttailcc void @f(
; CHECK: #dbg_declare(ptr %context, {{.*}} !DIExpression(DW_OP_plus_uconst, 16),
; CHECK-LABEL: define internal swifttailcc void @f.resume.0(
; CHECK: #dbg_declare(ptr %0, {{.*}} !DIExpression([[ENTRY]]DW_OP_deref, DW_OP_plus_uconst, 16),
; CHECK: !DISubprogram(name: "f", linkageName: "f.resume.0", {{.*}} scopeLine: 9,

@f.descriptor = constant <{ i32, i32 }> <{ i32 0, i32 16 }>

define swifttailcc void @f(ptr swiftasync %context) presplitcoroutine !dbg !3 {
entry:
  %x = alloca i32
    #dbg_declare(ptr %x, !5, !DIExpression(), !4)
  %id = call token @llvm.coro.id.async(i32 16, i32 8, i32 0, ptr @f.descriptor)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  store i32 1, ptr %x
  %resume = call ptr @llvm.coro.async.resume()
  %got = call { ptr } (i32, ptr, ptr, ...) @llvm.coro.suspend.async.sl_p0s(i32 0, ptr %resume, ptr @parent, ptr @hop, ptr %resume), !dbg !4
  %v = load i32, ptr %x, !dbg !DILocation(line: 9, scope: !3)
  call void @use(i32 %v)
  call void (ptr, i1, ...) @llvm.coro.end.async(ptr %handle, i1 false)
  unreachable
}

define ptr @parent(ptr %context) {
  %parent = load ptr, ptr %context
  ret ptr %parent
}

declare swifttailcc void @hop(ptr)
declare void @use(i32)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_Swift, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "f", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, line: 1, type: !DISubroutineType(types: !{}), scopeLine: 1, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 5, column: 3, scope: !3)
!5 = !DILocalVariable(name: "x", scope: !3)
