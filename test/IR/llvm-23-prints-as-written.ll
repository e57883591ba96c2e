; Each line is as LLVM 23 prints it, and comes back unchanged. For an older release, the same
; numbers get that release's spellings.
; RUN: grep -v '^;' %s | grep . > %t.in
; RUN: opt -S %s | grep -v '^;' | grep -v ^source_filename | grep . | diff %t.in -
; RUN: opt -S --llvm-version=22 %s | FileCheck %s
; CHECK: module asm "nop"
; CHECK: @tenth = global float 0x3FB99999A0000000
; CHECK: @wide_tenth = global fp128 0xL999999999999999A3FFB999999999999
; CHECK: @signalling = global half 0xHFC01

target datalayout = "e-p2(global):32:32"

module asm(target_features: "+sse", target_cpu: "x86-64")
    "nop"
    "ret"

@tenth = global float 1.000000e-01
@wide_tenth = global fp128 1.000000e-01
@signalling = global half -snan(0x1)
@quiet = global x86_fp80 +qnan
@payload = global double +nan(0x12)
@infinite = global bfloat -inf
@third = global double f0x3FD5555555555555
@pair = global ppc_fp128 f0xBC5999999999999A3FB999999999999A
@zero = global float -0.000000e+00
@byte = global b8 -56
@bytes = global [2 x b8] c"ab"
@lanes = global <2 x b16> <b16 1, b16 2>

define ptr @f(ptr dead_on_return(8) %p, i32 %n) #0 prefalign(16) {
  %raw = load b64, ptr %p, align 8
  %pointer = bitcast b64 %raw to ptr
  %x = uitofp nnan nneg i32 %n to float
  %old = atomicrmw elementwise fminimumnum ptr %p, <2 x float> zeroinitializer monotonic, align 8
  ret ptr %pointer
}

attributes #0 = { flatten noipa denormal_fpenv(preservesign) }
