; A frame is elided only where its bytes are well spent, and a remark says why not.
; RUN: opt -disable-output -O2 -pass-remarks=elide -pass-remarks-missed=elide %s 2>&1 | FileCheck %s
; RUN: opt -disable-output -O2 -coro-elide-max-size=200000 -pass-remarks=elide %s 2>&1 | FileCheck %s --check-prefix=RAISED

; CHECK-DAG: 'huge' not elided in 'starts_huge' {{.*}}65536
; CHECK-DAG: 'large' elided in 'starts_large'
; CHECK-DAG: 'large' not elided in 'seldom' {{.*}}unlikely
; CHECK-DAG: 'large' not elided in 'recurses' {{.*}}recurs
; RAISED: 'huge' elided in 'starts_huge'

define ptr @huge() presplitcoroutine {
entry:
  %buffer = alloca [100000 x i8]
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %need = call i1 @llvm.coro.alloc(token %id)
  br i1 %need, label %allocate, label %start
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %start
start:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @keep(ptr %buffer)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @keep(ptr %buffer)
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %out [ i8 0, label %never  i8 1, label %release ]
never:
  unreachable
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define ptr @large() presplitcoroutine {
entry:
  %buffer = alloca [2000 x i8]
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %need = call i1 @llvm.coro.alloc(token %id)
  br i1 %need, label %allocate, label %start
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %heap = call ptr @malloc(i64 %size)
  br label %start
start:
  %memory = phi ptr [ null, %entry ], [ %heap, %allocate ]
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @keep(ptr %buffer)
  %s0 = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s0, label %out [ i8 0, label %woken  i8 1, label %release ]
woken:
  call void @keep(ptr %buffer)
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %out [ i8 0, label %never  i8 1, label %release ]
never:
  unreachable
release:
  %dead = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %dead)
  br label %out
out:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define void @starts_huge() nounwind {
  %h = call ptr @huge()
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

define void @starts_large() nounwind {
  %h = call ptr @large()
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

define void @seldom(i1 %c) nounwind {
  br i1 %c, label %rare, label %done, !prof !{!"branch_weights", i32 1, i32 2000}
rare:
  %h = call ptr @large()
  call void @llvm.coro.destroy(ptr %h)
  br label %done
done:
  ret void
}

define void @recurses(i1 %c) nounwind {
  %h = call ptr @large()
  br i1 %c, label %deeper, label %done
deeper:
  call void @recurses(i1 false)
  br label %done
done:
  call void @llvm.coro.destroy(ptr %h)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @keep(ptr) nounwind
