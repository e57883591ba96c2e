; An edge whose phi value decides a branch goes straight to that branch's target.
; RUN: opt -S -passes=jump-threading,mem2reg,simplifycfg %s | FileCheck %s

; Each way in decides the branch, and a value of the block is still right further on.
; CHECK-LABEL: @decided(
; CHECK-NOT: icmp
; CHECK: add i32 %n, 2
; CHECK-LABEL: @loop_header(
define i32 @decided(i1 %c, i32 %n) {
entry:
  br i1 %c, label %resumed, label %destroyed
resumed:
  call void @use(i32 1)
  br label %cleanup
destroyed:
  call void @use(i32 2)
  br label %cleanup
cleanup:
  %to = phi i32 [ 0, %resumed ], [ 2, %destroyed ]
  %sum = add i32 %n, %to
  %stay = icmp eq i32 %to, 0
  br i1 %stay, label %next, label %leave
next:
  call void @use(i32 3)
  ret i32 0
leave:
  ret i32 %sum
}

; A copy of the header would give the loop a second entry.
; CHECK: %first = phi i1
define void @loop_header() {
entry:
  br label %header
header:
  %first = phi i1 [ true, %entry ], [ false, %body ]
  br i1 %first, label %body, label %done
body:
  call void @use(i32 1)
  br label %header
done:
  ret void
}

declare void @use(i32) nounwind
