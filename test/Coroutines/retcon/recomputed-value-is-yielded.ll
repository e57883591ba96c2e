; A value that is computed again after one suspend, for the next one to yield, is there in time.
; RUN: corolit verify --prove %s

define { ptr, i32 } @f(ptr %buffer, i32 %a, i32 %b) presplitcoroutine {
entry:
  %both = xor i32 %a, %b
  %id = call token @llvm.coro.id.retcon(i32 64, i32 8, ptr %buffer, ptr @next, ptr @malloc, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)
  %stop = call i1 (...) @llvm.coro.suspend.retcon.i1(i32 %a)
  br i1 %stop, label %end, label %again
again:
  call i1 (...) @llvm.coro.suspend.retcon.i1(i32 %both)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable
}

declare { ptr, i32 } @next(ptr, i1)
declare ptr @malloc(i64)
declare void @free(ptr)
