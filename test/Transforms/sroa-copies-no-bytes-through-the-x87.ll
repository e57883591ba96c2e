; A union may hold the bits of a signalling NaN, which the x87 would change. So there its bytes are
; not copied as the double that it is declared to be.
; RUN: opt -S -passes=sroa -mtriple=i686-linux-gnu %s | FileCheck %s --implicit-check-not='load double'
; RUN: opt -S -passes=sroa -mtriple=x86_64-linux-gnu %s | FileCheck %s --check-prefix=SSE
; CHECK: call void @llvm.memcpy
; SSE: load double

define void @copy(ptr %to, ptr %from) {
  %union = alloca { double }
  call void @llvm.memcpy.p0.p0.i32(ptr %union, ptr %from, i32 8, i1 false)
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %union, i32 8, i1 false)
  ret void
}
