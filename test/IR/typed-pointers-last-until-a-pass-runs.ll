; LLVM 14's typed pointers are kept when nothing runs, and upgraded for passes.
; RUN: opt < %s -S -passes=verify | FileCheck %s --check-prefix=TYPED
; RUN: opt < %s -S -passes=dce | FileCheck %s --check-prefix=OPAQUE

; TYPED:  define void @clear(i32* %p)
; TYPED:    call void @llvm.memset.p0i8.i64(i8* %bytes,
; OPAQUE: define void @clear(ptr %p)
; OPAQUE:   call void @llvm.memset.p0.i64(ptr %bytes,
define void @clear(i32* %p) {
  %bytes = bitcast i32* %p to i8*
  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 4, i1 false)
  ret void
}

declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
