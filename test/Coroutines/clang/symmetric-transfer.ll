; An await_suspend that returns a handle becomes a musttail call of that coroutine.
; The IR is the output of this command, run in this folder:
;   clang++-22 -std=c++20 -O2 -S -emit-llvm -Xclang -disable-llvm-passes -fno-ident -fdebug-compilation-dir=. Inputs/symmetric-transfer.cpp -o -
; RUN: opt -S -passes='default<O0>' %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lli %t.ll | FileCheck %s --check-prefix=PRINTS --match-full-lines
; RUN: opt -S -O2 %s | lli | FileCheck %s --check-prefix=PRINTS --match-full-lines

; CHECK-LABEL: define internal fastcc void @_Z5firstPv.resume(
; CHECK: musttail call fastcc void
; CHECK-NEXT: ret void

; PRINTS: first
; PRINTS-NEXT: second

; ModuleID = 'Inputs/symmetric-transfer.cpp'
source_filename = "Inputs/symmetric-transfer.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Task = type { ptr }
%"struct.Task::promise_type" = type { i32 }
%struct.Pause = type { i8 }
%"struct.std::coroutine_handle" = type { ptr }
%"struct.std::coroutine_handle.0" = type { ptr }
%struct.HandOver = type { ptr }

$_ZN4Task12promise_type17get_return_objectEv = comdat any

$_ZN4Task12promise_type15initial_suspendEv = comdat any

$_ZN5Pause11await_readyEv = comdat any

$_ZN5Pause13await_suspendESt16coroutine_handleIvE = comdat any

$_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv = comdat any

$_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv = comdat any

$_ZN5Pause12await_resumeEv = comdat any

$_ZN4Task12promise_type11return_voidEv = comdat any

$_ZN4Task12promise_type19unhandled_exceptionEv = comdat any

$_ZN4Task12promise_type13final_suspendEv = comdat any

$_ZN8HandOver13await_suspendESt16coroutine_handleIvE = comdat any

$_ZNKSt16coroutine_handleIvE7addressEv = comdat any

$_ZN4Task4stepEv = comdat any

$_ZN4TaskD2Ev = comdat any

$__clang_call_terminate = comdat any

@.str = private unnamed_addr constant [8 x i8] c"second\0A\00", align 1
@.str.1 = private unnamed_addr constant [7 x i8] c"first\0A\00", align 1
@.str.2 = private unnamed_addr constant [11 x i8] c"unhandled\0A\00", align 1

; Function Attrs: mustprogress presplitcoroutine uwtable
define dso_local void @_Z6secondv(ptr dead_on_unwind noalias writable sret(%struct.Task) align 8 %0) #0 personality ptr @__gxx_personality_v0 {
  %2 = alloca ptr, align 8
  %3 = alloca %"struct.Task::promise_type", align 4
  %4 = alloca %struct.Pause, align 1
  %5 = alloca %struct.Pause, align 1
  %6 = alloca ptr, align 8
  %7 = alloca i32, align 4
  %8 = alloca %struct.Pause, align 1
  %9 = alloca %struct.Pause, align 1
  store ptr %0, ptr %2, align 8
  %10 = call token @llvm.coro.id(i32 16, ptr %3, ptr null, ptr null)
  %11 = call i1 @llvm.coro.alloc(token %10)
  br i1 %11, label %12, label %15

12:                                               ; preds = %1
  %13 = call i64 @llvm.coro.size.i64()
  %14 = call noalias noundef nonnull ptr @_Znwm(i64 noundef %13) #16
  br label %15

15:                                               ; preds = %12, %1
  %16 = phi ptr [ null, %1 ], [ %14, %12 ]
  %17 = call ptr @llvm.coro.begin(token %10, ptr %16)
  call void @llvm.lifetime.start.p0(ptr %3) #2
  call void @_ZN4Task12promise_type17get_return_objectEv(ptr dead_on_unwind writable sret(%struct.Task) align 8 %0, ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  call void @llvm.lifetime.start.p0(ptr %4) #2
  call void @_ZN4Task12promise_type15initial_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  %18 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %4) #2
  br i1 %18, label %23, label %19

19:                                               ; preds = %15
  %20 = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr %4, ptr %17, ptr @_Z6secondv.__await_suspend_wrapper__init) #2
  %21 = call i8 @llvm.coro.suspend(token %20, i1 false)
  switch i8 %21, label %61 [
    i8 0, label %23
    i8 1, label %22
  ]

22:                                               ; preds = %19
  br label %24

23:                                               ; preds = %19, %15
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %4) #2
  br label %24

24:                                               ; preds = %23, %22
  %25 = phi i32 [ 0, %23 ], [ 2, %22 ]
  call void @llvm.lifetime.end.p0(ptr %4) #2
  switch i32 %25, label %53 [
    i32 0, label %26
  ]

26:                                               ; preds = %24
  %27 = invoke i32 (ptr, ...) @printf(ptr noundef @.str)
          to label %28 unwind label %29

28:                                               ; preds = %26
  call void @_ZN4Task12promise_type11return_voidEv(ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  br label %38

29:                                               ; preds = %26
  %30 = landingpad { ptr, i32 }
          catch ptr null
  %31 = extractvalue { ptr, i32 } %30, 0
  store ptr %31, ptr %6, align 8
  %32 = extractvalue { ptr, i32 } %30, 1
  store i32 %32, ptr %7, align 4
  br label %33

33:                                               ; preds = %29
  %34 = load ptr, ptr %6, align 8
  %35 = call ptr @__cxa_begin_catch(ptr %34) #2
  call void @_ZN4Task12promise_type19unhandled_exceptionEv(ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  invoke void @__cxa_end_catch()
          to label %36 unwind label %44

36:                                               ; preds = %33
  br label %37

37:                                               ; preds = %36
  br label %38

38:                                               ; preds = %37, %28
  call void @llvm.lifetime.start.p0(ptr %8) #2
  call void @_ZN4Task12promise_type13final_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  %39 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %8) #2
  br i1 %39, label %49, label %40

40:                                               ; preds = %38
  %41 = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr %8, ptr %17, ptr @_Z6secondv.__await_suspend_wrapper__final) #2
  %42 = call i8 @llvm.coro.suspend(token %41, i1 true)
  switch i8 %42, label %61 [
    i8 0, label %49
    i8 1, label %43
  ]

43:                                               ; preds = %40
  br label %50

44:                                               ; preds = %33
  %45 = landingpad { ptr, i32 }
          cleanup
  %46 = extractvalue { ptr, i32 } %45, 0
  store ptr %46, ptr %6, align 8
  %47 = extractvalue { ptr, i32 } %45, 1
  store i32 %47, ptr %7, align 4
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %48 = call i1 @llvm.coro.is_in_ramp()
  br i1 %48, label %62, label %68

49:                                               ; preds = %40, %38
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %8) #2
  br label %50

50:                                               ; preds = %49, %43
  %51 = phi i32 [ 0, %49 ], [ 2, %43 ]
  call void @llvm.lifetime.end.p0(ptr %8) #2
  switch i32 %51, label %53 [
    i32 0, label %52
  ]

52:                                               ; preds = %50
  br label %53

53:                                               ; preds = %52, %50, %24
  %54 = phi i32 [ %25, %24 ], [ %51, %50 ], [ 0, %52 ]
  call void @llvm.lifetime.end.p0(ptr %3) #2
  %55 = call ptr @llvm.coro.free(token %10, ptr %17)
  %56 = icmp ne ptr %55, null
  br i1 %56, label %57, label %59

57:                                               ; preds = %53
  %58 = call i64 @llvm.coro.size.i64()
  call void @_ZdlPvm(ptr noundef %55, i64 noundef %58) #2
  br label %59

59:                                               ; preds = %53, %57
  switch i32 %54, label %73 [
    i32 0, label %60
    i32 2, label %61
  ]

60:                                               ; preds = %59
  br label %61

61:                                               ; preds = %60, %59, %40, %19
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void

62:                                               ; preds = %44
  call void @llvm.lifetime.end.p0(ptr %3) #2
  %63 = call ptr @llvm.coro.free(token %10, ptr %17)
  %64 = icmp ne ptr %63, null
  br i1 %64, label %65, label %67

65:                                               ; preds = %62
  %66 = call i64 @llvm.coro.size.i64()
  call void @_ZdlPvm(ptr noundef %63, i64 noundef %66) #2
  br label %67

67:                                               ; preds = %62, %65
  br label %68

68:                                               ; preds = %67, %44
  %69 = load ptr, ptr %6, align 8
  %70 = load i32, ptr %7, align 4
  %71 = insertvalue { ptr, i32 } poison, ptr %69, 0
  %72 = insertvalue { ptr, i32 } %71, i32 %70, 1
  resume { ptr, i32 } %72

73:                                               ; preds = %59
  unreachable
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare token @llvm.coro.id(i32, ptr readnone, ptr readonly captures(none), ptr) #1

; Function Attrs: nounwind
declare i1 @llvm.coro.alloc(token) #2

; Function Attrs: nobuiltin allocsize(0)
declare noundef nonnull ptr @_Znwm(i64 noundef) #3

; Function Attrs: nounwind memory(none)
declare i64 @llvm.coro.size.i64() #4

; Function Attrs: nounwind
declare ptr @llvm.coro.begin(token, ptr writeonly) #2

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.start.p0(ptr captures(none)) #5

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type17get_return_objectEv(ptr dead_on_unwind noalias writable sret(%struct.Task) align 8 %0, ptr noundef nonnull align 4 dereferenceable(4) %1) #6 comdat align 2 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8
  store ptr %1, ptr %4, align 8, !tbaa !8
  %5 = load ptr, ptr %4, align 8
  %6 = getelementptr inbounds nuw %struct.Task, ptr %0, i32 0, i32 0
  %7 = call ptr @llvm.coro.promise(ptr %5, i32 4, i1 true)
  store ptr %7, ptr %6, align 8, !tbaa !11
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type15initial_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !8
  %3 = load ptr, ptr %2, align 8
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !13
  %3 = load ptr, ptr %2, align 8
  ret i1 false
}

; Function Attrs: nomerge nounwind
declare token @llvm.coro.save(ptr) #7

; Function Attrs: alwaysinline mustprogress
define internal void @_Z6secondv.__await_suspend_wrapper__init(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !15
  store ptr %1, ptr %4, align 8, !tbaa !15
  %7 = load ptr, ptr %3, align 8
  %8 = load ptr, ptr %4, align 8
  call void @llvm.lifetime.start.p0(ptr %6) #2
  %9 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %8) #2
  %10 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %6, i32 0, i32 0
  store ptr %9, ptr %10, align 8
  %11 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %6) #2
  %12 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  store ptr %11, ptr %12, align 8
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  %14 = load ptr, ptr %13, align 8
  call void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %7, ptr %14) #2
  call void @llvm.lifetime.end.p0(ptr %6) #2
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %0, ptr %1) #6 comdat align 2 {
  %3 = alloca %"struct.std::coroutine_handle", align 8
  %4 = alloca ptr, align 8
  %5 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %3, i32 0, i32 0
  store ptr %1, ptr %5, align 8
  store ptr %0, ptr %4, align 8, !tbaa !13
  %6 = load ptr, ptr %4, align 8
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %0) #6 comdat align 2 {
  %2 = alloca %"struct.std::coroutine_handle.0", align 8
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8, !tbaa !15
  %4 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %2, i32 0, i32 0
  %5 = load ptr, ptr %3, align 8, !tbaa !15
  store ptr %5, ptr %4, align 8, !tbaa !16
  %6 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %2, i32 0, i32 0
  %7 = load ptr, ptr %6, align 8
  ret ptr %7
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #6 comdat align 2 {
  %2 = alloca %"struct.std::coroutine_handle", align 8
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8, !tbaa !18
  %4 = load ptr, ptr %3, align 8
  %5 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %2, i32 0, i32 0
  %6 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %4, i32 0, i32 0
  %7 = load ptr, ptr %6, align 8, !tbaa !16
  store ptr %7, ptr %5, align 8, !tbaa !20
  %8 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %2, i32 0, i32 0
  %9 = load ptr, ptr %8, align 8
  ret ptr %9
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #5

declare void @llvm.coro.await.suspend.void(ptr, ptr, ptr)

; Function Attrs: nounwind
declare i8 @llvm.coro.suspend(token, i1) #2

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !13
  %3 = load ptr, ptr %2, align 8
  ret void
}

declare i32 @printf(ptr noundef, ...) #9

declare i32 @__gxx_personality_v0(...)

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type11return_voidEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !8
  %3 = load ptr, ptr %2, align 8
  ret void
}

declare ptr @__cxa_begin_catch(ptr)

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type19unhandled_exceptionEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 personality ptr @__gxx_personality_v0 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !8
  %3 = load ptr, ptr %2, align 8
  %4 = invoke i32 (ptr, ...) @printf(ptr noundef @.str.2)
          to label %5 unwind label %6

5:                                                ; preds = %1
  ret void

6:                                                ; preds = %1
  %7 = landingpad { ptr, i32 }
          catch ptr null
  %8 = extractvalue { ptr, i32 } %7, 0
  call void @__clang_call_terminate(ptr %8) #17
  unreachable
}

declare void @__cxa_end_catch()

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type13final_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !8
  %3 = load ptr, ptr %2, align 8
  ret void
}

; Function Attrs: alwaysinline mustprogress
define internal void @_Z6secondv.__await_suspend_wrapper__final(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !15
  store ptr %1, ptr %4, align 8, !tbaa !15
  %7 = load ptr, ptr %3, align 8
  %8 = load ptr, ptr %4, align 8
  call void @llvm.lifetime.start.p0(ptr %6) #2
  %9 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %8) #2
  %10 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %6, i32 0, i32 0
  store ptr %9, ptr %10, align 8
  %11 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %6) #2
  %12 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  store ptr %11, ptr %12, align 8
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  %14 = load ptr, ptr %13, align 8
  call void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %7, ptr %14) #2
  call void @llvm.lifetime.end.p0(ptr %6) #2
  ret void
}

; Function Attrs: nounwind
declare void @llvm.coro.end(ptr, i1, token) #2

; Function Attrs: nounwind memory(none)
declare i1 @llvm.coro.is_in_ramp() #4

; Function Attrs: nobuiltin nounwind
declare void @_ZdlPvm(ptr noundef, i64 noundef) #10

; Function Attrs: nounwind memory(argmem: read)
declare ptr @llvm.coro.free(token, ptr readonly captures(none)) #11

; Function Attrs: mustprogress presplitcoroutine uwtable
define dso_local void @_Z5firstPv(ptr dead_on_unwind noalias writable sret(%struct.Task) align 8 %0, ptr noundef %1) #0 personality ptr @__gxx_personality_v0 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8, !coro.outside.frame !22
  %5 = alloca ptr, align 8
  %6 = alloca %"struct.Task::promise_type", align 4
  %7 = alloca %struct.Pause, align 1
  %8 = alloca %struct.Pause, align 1
  %9 = alloca ptr, align 8
  %10 = alloca i32, align 4
  %11 = alloca %struct.HandOver, align 8
  %12 = alloca %struct.Pause, align 1
  %13 = alloca %struct.Pause, align 1
  store ptr %0, ptr %3, align 8
  store ptr %1, ptr %4, align 8, !tbaa !15
  %14 = call token @llvm.coro.id(i32 16, ptr %6, ptr null, ptr null)
  %15 = call i1 @llvm.coro.alloc(token %14)
  br i1 %15, label %16, label %19

16:                                               ; preds = %2
  %17 = call i64 @llvm.coro.size.i64()
  %18 = call noalias noundef nonnull ptr @_Znwm(i64 noundef %17) #16
  br label %19

19:                                               ; preds = %16, %2
  %20 = phi ptr [ null, %2 ], [ %18, %16 ]
  %21 = call ptr @llvm.coro.begin(token %14, ptr %20)
  call void @llvm.lifetime.start.p0(ptr %5) #2
  %22 = load ptr, ptr %4, align 8, !tbaa !15
  store ptr %22, ptr %5, align 8, !tbaa !15
  call void @llvm.lifetime.start.p0(ptr %6) #2
  call void @_ZN4Task12promise_type17get_return_objectEv(ptr dead_on_unwind writable sret(%struct.Task) align 8 %0, ptr noundef nonnull align 4 dereferenceable(4) %6) #2
  call void @llvm.lifetime.start.p0(ptr %7) #2
  call void @_ZN4Task12promise_type15initial_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %6) #2
  %23 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %7) #2
  br i1 %23, label %28, label %24

24:                                               ; preds = %19
  %25 = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr %7, ptr %21, ptr @_Z5firstPv.__await_suspend_wrapper__init) #2
  %26 = call i8 @llvm.coro.suspend(token %25, i1 false)
  switch i8 %26, label %82 [
    i8 0, label %28
    i8 1, label %27
  ]

27:                                               ; preds = %24
  br label %29

28:                                               ; preds = %24, %19
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %7) #2
  br label %29

29:                                               ; preds = %28, %27
  %30 = phi i32 [ 0, %28 ], [ 2, %27 ]
  call void @llvm.lifetime.end.p0(ptr %7) #2
  switch i32 %30, label %74 [
    i32 0, label %31
  ]

31:                                               ; preds = %29
  %32 = invoke i32 (ptr, ...) @printf(ptr noundef @.str.1)
          to label %33 unwind label %42

33:                                               ; preds = %31
  call void @llvm.lifetime.start.p0(ptr %11) #2
  %34 = getelementptr inbounds nuw %struct.HandOver, ptr %11, i32 0, i32 0
  %35 = load ptr, ptr %5, align 8, !tbaa !15
  store ptr %35, ptr %34, align 8, !tbaa !23
  %36 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %11) #2
  br i1 %36, label %61, label %37

37:                                               ; preds = %33
  %38 = call token @llvm.coro.save(ptr null)
  invoke void @llvm.coro.await.suspend.handle(ptr %11, ptr %21, ptr @_Z5firstPv.__await_suspend_wrapper__await)
          to label %39 unwind label %46

39:                                               ; preds = %37
  %40 = call i8 @llvm.coro.suspend(token %38, i1 false)
  switch i8 %40, label %82 [
    i8 0, label %61
    i8 1, label %41
  ]

41:                                               ; preds = %39
  br label %62

42:                                               ; preds = %31
  %43 = landingpad { ptr, i32 }
          catch ptr null
  %44 = extractvalue { ptr, i32 } %43, 0
  store ptr %44, ptr %9, align 8
  %45 = extractvalue { ptr, i32 } %43, 1
  store i32 %45, ptr %10, align 4
  br label %50

46:                                               ; preds = %37
  %47 = landingpad { ptr, i32 }
          catch ptr null
  %48 = extractvalue { ptr, i32 } %47, 0
  store ptr %48, ptr %9, align 8
  %49 = extractvalue { ptr, i32 } %47, 1
  store i32 %49, ptr %10, align 4
  call void @llvm.lifetime.end.p0(ptr %11) #2
  br label %50

50:                                               ; preds = %46, %42
  %51 = load ptr, ptr %9, align 8
  %52 = call ptr @__cxa_begin_catch(ptr %51) #2
  call void @_ZN4Task12promise_type19unhandled_exceptionEv(ptr noundef nonnull align 4 dereferenceable(4) %6) #2
  invoke void @__cxa_end_catch()
          to label %53 unwind label %65

53:                                               ; preds = %50
  br label %54

54:                                               ; preds = %53
  br label %55

55:                                               ; preds = %54, %64
  call void @llvm.lifetime.start.p0(ptr %12) #2
  call void @_ZN4Task12promise_type13final_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %6) #2
  %56 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %12) #2
  br i1 %56, label %70, label %57

57:                                               ; preds = %55
  %58 = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr %12, ptr %21, ptr @_Z5firstPv.__await_suspend_wrapper__final) #2
  %59 = call i8 @llvm.coro.suspend(token %58, i1 true)
  switch i8 %59, label %82 [
    i8 0, label %70
    i8 1, label %60
  ]

60:                                               ; preds = %57
  br label %71

61:                                               ; preds = %39, %33
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %11) #2
  br label %62

62:                                               ; preds = %61, %41
  %63 = phi i32 [ 0, %61 ], [ 2, %41 ]
  call void @llvm.lifetime.end.p0(ptr %11) #2
  switch i32 %63, label %74 [
    i32 0, label %64
  ]

64:                                               ; preds = %62
  call void @_ZN4Task12promise_type11return_voidEv(ptr noundef nonnull align 4 dereferenceable(4) %6) #2
  br label %55

65:                                               ; preds = %50
  %66 = landingpad { ptr, i32 }
          cleanup
  %67 = extractvalue { ptr, i32 } %66, 0
  store ptr %67, ptr %9, align 8
  %68 = extractvalue { ptr, i32 } %66, 1
  store i32 %68, ptr %10, align 4
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %69 = call i1 @llvm.coro.is_in_ramp()
  br i1 %69, label %83, label %89

70:                                               ; preds = %57, %55
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %12) #2
  br label %71

71:                                               ; preds = %70, %60
  %72 = phi i32 [ 0, %70 ], [ 2, %60 ]
  call void @llvm.lifetime.end.p0(ptr %12) #2
  switch i32 %72, label %74 [
    i32 0, label %73
  ]

73:                                               ; preds = %71
  br label %74

74:                                               ; preds = %73, %71, %62, %29
  %75 = phi i32 [ %30, %29 ], [ %63, %62 ], [ %72, %71 ], [ 0, %73 ]
  call void @llvm.lifetime.end.p0(ptr %6) #2
  call void @llvm.lifetime.end.p0(ptr %5) #2
  %76 = call ptr @llvm.coro.free(token %14, ptr %21)
  %77 = icmp ne ptr %76, null
  br i1 %77, label %78, label %80

78:                                               ; preds = %74
  %79 = call i64 @llvm.coro.size.i64()
  call void @_ZdlPvm(ptr noundef %76, i64 noundef %79) #2
  br label %80

80:                                               ; preds = %74, %78
  switch i32 %75, label %94 [
    i32 0, label %81
    i32 2, label %82
  ]

81:                                               ; preds = %80
  br label %82

82:                                               ; preds = %81, %80, %57, %39, %24
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void

83:                                               ; preds = %65
  call void @llvm.lifetime.end.p0(ptr %6) #2
  call void @llvm.lifetime.end.p0(ptr %5) #2
  %84 = call ptr @llvm.coro.free(token %14, ptr %21)
  %85 = icmp ne ptr %84, null
  br i1 %85, label %86, label %88

86:                                               ; preds = %83
  %87 = call i64 @llvm.coro.size.i64()
  call void @_ZdlPvm(ptr noundef %84, i64 noundef %87) #2
  br label %88

88:                                               ; preds = %83, %86
  br label %89

89:                                               ; preds = %88, %65
  %90 = load ptr, ptr %9, align 8
  %91 = load i32, ptr %10, align 4
  %92 = insertvalue { ptr, i32 } poison, ptr %90, 0
  %93 = insertvalue { ptr, i32 } %92, i32 %91, 1
  resume { ptr, i32 } %93

94:                                               ; preds = %80
  unreachable
}

; Function Attrs: alwaysinline mustprogress
define internal void @_Z5firstPv.__await_suspend_wrapper__init(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !15
  store ptr %1, ptr %4, align 8, !tbaa !15
  %7 = load ptr, ptr %3, align 8
  %8 = load ptr, ptr %4, align 8
  call void @llvm.lifetime.start.p0(ptr %6) #2
  %9 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %8) #2
  %10 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %6, i32 0, i32 0
  store ptr %9, ptr %10, align 8
  %11 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %6) #2
  %12 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  store ptr %11, ptr %12, align 8
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  %14 = load ptr, ptr %13, align 8
  call void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %7, ptr %14) #2
  call void @llvm.lifetime.end.p0(ptr %6) #2
  ret void
}

; Function Attrs: alwaysinline mustprogress
define internal noundef ptr @_Z5firstPv.__await_suspend_wrapper__await(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle", align 8
  %7 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !15
  store ptr %1, ptr %4, align 8, !tbaa !15
  %8 = load ptr, ptr %3, align 8
  %9 = load ptr, ptr %4, align 8
  call void @llvm.lifetime.start.p0(ptr %5) #2
  call void @llvm.lifetime.start.p0(ptr %7) #2
  %10 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %9) #2
  %11 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %7, i32 0, i32 0
  store ptr %10, ptr %11, align 8
  %12 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %7) #2
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %6, i32 0, i32 0
  store ptr %12, ptr %13, align 8
  %14 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %6, i32 0, i32 0
  %15 = load ptr, ptr %14, align 8
  %16 = call ptr @_ZN8HandOver13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 8 dereferenceable(8) %8, ptr %15) #2
  %17 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  store ptr %16, ptr %17, align 8
  %18 = call noundef ptr @_ZNKSt16coroutine_handleIvE7addressEv(ptr noundef nonnull align 8 dereferenceable(8) %5) #2
  call void @llvm.lifetime.end.p0(ptr %7) #2
  call void @llvm.lifetime.end.p0(ptr %5) #2
  ret ptr %18
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local ptr @_ZN8HandOver13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 8 dereferenceable(8) %0, ptr %1) #6 comdat align 2 {
  %3 = alloca %"struct.std::coroutine_handle", align 8
  %4 = alloca %"struct.std::coroutine_handle", align 8
  %5 = alloca ptr, align 8
  %6 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %4, i32 0, i32 0
  store ptr %1, ptr %6, align 8
  store ptr %0, ptr %5, align 8, !tbaa !25
  %7 = load ptr, ptr %5, align 8
  %8 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %3, i32 0, i32 0
  %9 = getelementptr inbounds nuw %struct.HandOver, ptr %7, i32 0, i32 0
  %10 = load ptr, ptr %9, align 8, !tbaa !23
  store ptr %10, ptr %8, align 8, !tbaa !20
  %11 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %3, i32 0, i32 0
  %12 = load ptr, ptr %11, align 8
  ret ptr %12
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef ptr @_ZNKSt16coroutine_handleIvE7addressEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !27
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %3, i32 0, i32 0
  %5 = load ptr, ptr %4, align 8, !tbaa !20
  ret ptr %5
}

declare void @llvm.coro.await.suspend.handle(ptr, ptr, ptr)

; Function Attrs: alwaysinline mustprogress
define internal void @_Z5firstPv.__await_suspend_wrapper__final(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !15
  store ptr %1, ptr %4, align 8, !tbaa !15
  %7 = load ptr, ptr %3, align 8
  %8 = load ptr, ptr %4, align 8
  call void @llvm.lifetime.start.p0(ptr %6) #2
  %9 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %8) #2
  %10 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %6, i32 0, i32 0
  store ptr %9, ptr %10, align 8
  %11 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %6) #2
  %12 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  store ptr %11, ptr %12, align 8
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0
  %14 = load ptr, ptr %13, align 8
  call void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %7, ptr %14) #2
  call void @llvm.lifetime.end.p0(ptr %6) #2
  ret void
}

; Function Attrs: mustprogress norecurse uwtable
define dso_local noundef i32 @main() #12 personality ptr @__gxx_personality_v0 {
  %1 = alloca %struct.Task, align 8
  %2 = alloca %struct.Task, align 8
  %3 = alloca ptr, align 8
  %4 = alloca i32, align 4
  call void @llvm.lifetime.start.p0(ptr %1) #2
  call void @_Z6secondv(ptr dead_on_unwind writable sret(%struct.Task) align 8 %1)
  call void @llvm.lifetime.start.p0(ptr %2) #2
  %5 = getelementptr inbounds nuw %struct.Task, ptr %1, i32 0, i32 0
  %6 = load ptr, ptr %5, align 8, !tbaa !11
  invoke void @_Z5firstPv(ptr dead_on_unwind writable sret(%struct.Task) align 8 %2, ptr noundef %6)
          to label %7 unwind label %10

7:                                                ; preds = %0
  %8 = invoke noundef zeroext i1 @_ZN4Task4stepEv(ptr noundef nonnull align 8 dereferenceable(8) %2)
          to label %9 unwind label %14

9:                                                ; preds = %7
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %2) #2
  call void @llvm.lifetime.end.p0(ptr %2) #2
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %1) #2
  call void @llvm.lifetime.end.p0(ptr %1) #2
  ret i32 0

10:                                               ; preds = %0
  %11 = landingpad { ptr, i32 }
          cleanup
  %12 = extractvalue { ptr, i32 } %11, 0
  store ptr %12, ptr %3, align 8
  %13 = extractvalue { ptr, i32 } %11, 1
  store i32 %13, ptr %4, align 4
  br label %18

14:                                               ; preds = %7
  %15 = landingpad { ptr, i32 }
          cleanup
  %16 = extractvalue { ptr, i32 } %15, 0
  store ptr %16, ptr %3, align 8
  %17 = extractvalue { ptr, i32 } %15, 1
  store i32 %17, ptr %4, align 4
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %2) #2
  br label %18

18:                                               ; preds = %14, %10
  call void @llvm.lifetime.end.p0(ptr %2) #2
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %1) #2
  call void @llvm.lifetime.end.p0(ptr %1) #2
  br label %19

19:                                               ; preds = %18
  %20 = load ptr, ptr %3, align 8
  %21 = load i32, ptr %4, align 4
  %22 = insertvalue { ptr, i32 } poison, ptr %20, 0
  %23 = insertvalue { ptr, i32 } %22, i32 %21, 1
  resume { ptr, i32 } %23
}

; Function Attrs: mustprogress uwtable
define linkonce_odr dso_local noundef zeroext i1 @_ZN4Task4stepEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #13 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !29
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0
  %5 = load ptr, ptr %4, align 8, !tbaa !11
  call void @llvm.coro.resume(ptr %5)
  %6 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0
  %7 = load ptr, ptr %6, align 8, !tbaa !11
  %8 = call i1 @llvm.coro.done(ptr %7)
  %9 = xor i1 %8, true
  ret i1 %9
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !29
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0
  %5 = load ptr, ptr %4, align 8, !tbaa !11
  call void @llvm.coro.destroy(ptr %5)
  ret void
}

; Function Attrs: nounwind memory(none)
declare ptr @llvm.coro.promise(ptr captures(none), i32, i1) #4

; Function Attrs: noinline noreturn nounwind uwtable
define linkonce_odr hidden void @__clang_call_terminate(ptr noundef %0) #14 comdat {
  %2 = call ptr @__cxa_begin_catch(ptr %0) #2
  call void @_ZSt9terminatev() #17
  unreachable
}

declare void @_ZSt9terminatev()

declare void @llvm.coro.resume(ptr)

; Function Attrs: nounwind memory(argmem: readwrite)
declare i1 @llvm.coro.done(ptr readonly captures(none)) #15

declare void @llvm.coro.destroy(ptr)

attributes #0 = { mustprogress presplitcoroutine uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #2 = { nounwind }
attributes #3 = { nobuiltin allocsize(0) "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nounwind memory(none) }
attributes #5 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #6 = { mustprogress nounwind uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nomerge nounwind }
attributes #8 = { alwaysinline mustprogress "min-legal-vector-width"="0" "sample-profile-suffix-elision-policy"="selected" }
attributes #9 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #10 = { nobuiltin nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #11 = { nounwind memory(argmem: read) }
attributes #12 = { mustprogress norecurse uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #13 = { mustprogress uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #14 = { noinline noreturn nounwind uwtable "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #15 = { nounwind memory(argmem: readwrite) }
attributes #16 = { allocsize(0) }
attributes #17 = { noreturn nounwind }

!llvm.module.flags = !{!0, !1, !2, !3}
!llvm.errno.tbaa = !{!4}

!0 = !{i32 1, !"wchar_size", i32 4}
!1 = !{i32 8, !"PIC Level", i32 2}
!2 = !{i32 7, !"PIE Level", i32 2}
!3 = !{i32 7, !"uwtable", i32 2}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C++ TBAA"}
!8 = !{!9, !9, i64 0}
!9 = !{!"p1 _ZTSN4Task12promise_typeE", !10, i64 0}
!10 = !{!"any pointer", !6, i64 0}
!11 = !{!12, !10, i64 0}
!12 = !{!"_ZTS4Task", !10, i64 0}
!13 = !{!14, !14, i64 0}
!14 = !{!"p1 _ZTS5Pause", !10, i64 0}
!15 = !{!10, !10, i64 0}
!16 = !{!17, !10, i64 0}
!17 = !{!"_ZTSSt16coroutine_handleIN4Task12promise_typeEE", !10, i64 0}
!18 = !{!19, !19, i64 0}
!19 = !{!"p1 _ZTSSt16coroutine_handleIN4Task12promise_typeEE", !10, i64 0}
!20 = !{!21, !10, i64 0}
!21 = !{!"_ZTSSt16coroutine_handleIvE", !10, i64 0}
!22 = !{}
!23 = !{!24, !10, i64 0}
!24 = !{!"_ZTS8HandOver", !10, i64 0}
!25 = !{!26, !26, i64 0}
!26 = !{!"p1 _ZTS8HandOver", !10, i64 0}
!27 = !{!28, !28, i64 0}
!28 = !{!"p1 _ZTSSt16coroutine_handleIvE", !10, i64 0}
!29 = !{!30, !30, i64 0}
!30 = !{!"p1 _ZTS4Task", !10, i64 0}
