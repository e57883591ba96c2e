; Every kind of global and of constant is printed as LLVM writes it.
; RUN: grep -v '^;' %s > %t.in
; RUN: opt -S < %t.in | grep -v '^;' | sed 's/ *; [pN].*//' | diff %t.in -
source_filename = "test"
target datalayout = "e-p1:16:16-i64:64"
target triple = "x86_64-unknown-linux-gnu"

module asm "nop"

%0 = type { i8 }
%"a b" = type opaque
%pair = type <{ i32, %0 }>

$group = comdat largest

@0 = private unnamed_addr constant [4 x i8] c"a\22\\\00", align 1
@opaque = external addrspace(1) global %"a b"
@packed = weak_odr hidden global %pair <{ i32 -1, %0 zeroinitializer }>, section "data", comdat($group)
@local = thread_local(initialexec) global i129 -340282366920938463463374607431768211456
@floats = global { half, float, double, x86_fp80, fp128 } { half 0xH3C00, float 1.500000e+00, double 0x3FB999999999999B, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000004000900000000000 }
@vectors = global [2 x <2 x i32>] [<2 x i32> splat (i32 3), <2 x i32> <i32 undef, i32 poison>]
@distance = global i64 sub nsw (i64 ptrtoint (ptr getelementptr inbounds inrange(-1, 3) (i8, ptr @0, i64 1) to i64), i64 ptrtoint (ptr @0 to i64))
@label = global ptr blockaddress(@resolve, %target)

@other = alias i8, ptr @0

@chosen = ifunc void (), ptr @resolve

define internal ptr @resolve() prefix i32 1 {
  br label %target

target:
  ret ptr null
}
