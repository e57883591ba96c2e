; Every kind of instruction is printed as LLVM writes it.
; RUN: grep -v '^;' %s > %t.in
; RUN: opt -S < %t.in | grep -v '^;' | sed 's/ *; [pN].*//' | diff %t.in -
source_filename = "test"

define void @values(ptr noalias align 8 %p, <2 x float> %v, i32 %0) {
  %2 = add nuw nsw i32 %0, 1
  %3 = icmp samesign ult i32 %2, 7
  %4 = fadd nnan nsz <2 x float> %v, %v
  %5 = shufflevector <2 x float> %4, <2 x float> poison, <1 x i32> zeroinitializer
  %6 = extractelement <1 x float> %5, i32 0
  %7 = fneg fast float %6
  %8 = select i1 %3, float %7, float 0.000000e+00
  %9 = fptoui float %8 to i8
  %10 = insertvalue { i8, [1 x i8] } undef, i8 %9, 1, 0
  %11 = freeze { i8, [1 x i8] } %10
  %slot = alloca i8, i32 %0, align 16
  %next = getelementptr inbounds nuw i8, ptr %slot, i32 1
  %old = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  %swap = cmpxchg weak ptr %p, i32 %old, i32 1 acq_rel monotonic, align 4
  %sum = atomicrmw uinc_wrap ptr %p, i32 1 seq_cst, align 4
  fence release
  %arg = va_arg ptr %p, i32
  tail call void asm sideeffect "nop", "r"(i32 signext %arg) [ "tag"(i32 %sum) ]
  ret void
}

define void @control(i8 %x, ptr %to) personality ptr @values {
entry:
  switch i8 %x, label %jump [
    i8 0, label %call
  ]

jump:
  indirectbr ptr %to, [label %call]

call:
  %from = phi i1 [ true, %entry ], [ false, %jump ]
  invoke fastcc void %to()
          to label %asm unwind label %pad

asm:
  callbr void asm "", "!i"()
          to label %end [label %end]

end:
  unreachable

pad:
  %exception = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %exception
}

define void @funclets(ptr %f) personality ptr @values {
entry:
  invoke void %f()
          to label %end unwind label %dispatch

dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %end

cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller

end:
  ret void
}
