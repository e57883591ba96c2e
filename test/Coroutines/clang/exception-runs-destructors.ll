; An exception after a resume runs the destructors of locals in the frame.
; The IR is the output of this command, run in this folder:
;   clang++-22 -std=c++20 -O2 -S -emit-llvm -Xclang -disable-llvm-passes -fno-ident -fdebug-compilation-dir=. Inputs/exception-runs-destructors.cpp -o -
; RUN: opt -S -passes='default<O0>' %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lli %t.ll | FileCheck %s --check-prefix=PRINTS --match-full-lines
; RUN: opt -S -O2 %s | lli | FileCheck %s --check-prefix=PRINTS --match-full-lines

; CHECK-LABEL: define internal fastcc void @_Z7throwerv.resume(
; CHECK: invoke void @__cxa_throw(

; PRINTS: 1
; PRINTS-NEXT: drop 7
; PRINTS-NEXT: unhandled

; ModuleID = 'Inputs/exception-runs-destructors.cpp'
source_filename = "Inputs/exception-runs-destructors.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Task = type { ptr }
%"struct.Task::promise_type" = type { i32 }
%struct.Pause = type { i8 }
%struct.Guard = type { i32 }
%"struct.std::coroutine_handle" = type { ptr }
%"struct.std::coroutine_handle.0" = type { ptr }

$_ZN4Task12promise_type17get_return_objectEv = comdat any

$_ZN4Task12promise_type15initial_suspendEv = comdat any

$_ZN5Pause11await_readyEv = comdat any

$_ZN5Pause13await_suspendESt16coroutine_handleIvE = comdat any

$_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv = comdat any

$_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv = comdat any

$_ZN5Pause12await_resumeEv = comdat any

$_ZN4Task12promise_type11yield_valueEi = comdat any

$_ZN5GuardD2Ev = comdat any

$_ZN4Task12promise_type19unhandled_exceptionEv = comdat any

$_ZN4Task12promise_type13final_suspendEv = comdat any

$_ZN4Task4stepEv = comdat any

$_ZN4Task5valueEv = comdat any

$_ZN4TaskD2Ev = comdat any

$__clang_call_terminate = comdat any

@_ZTIi = external constant ptr
@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1
@.str.1 = private unnamed_addr constant [9 x i8] c"drop %d\0A\00", align 1
@.str.2 = private unnamed_addr constant [11 x i8] c"unhandled\0A\00", align 1

; Function Attrs: mustprogress presplitcoroutine uwtable
define dso_local void @_Z7throwerv(ptr dead_on_unwind noalias writable sret(%struct.Task) align 8 %0) #0 personality ptr @__gxx_personality_v0 {
  %2 = alloca ptr, align 8
  %3 = alloca %"struct.Task::promise_type", align 4
  %4 = alloca %struct.Pause, align 1
  %5 = alloca %struct.Pause, align 1
  %6 = alloca %struct.Guard, align 4
  %7 = alloca %struct.Pause, align 1
  %8 = alloca %struct.Pause, align 1
  %9 = alloca ptr, align 8
  %10 = alloca i32, align 4
  %11 = alloca %struct.Pause, align 1
  %12 = alloca %struct.Pause, align 1
  store ptr %0, ptr %2, align 8
  %13 = call token @llvm.coro.id(i32 16, ptr %3, ptr null, ptr null)
  %14 = call i1 @llvm.coro.alloc(token %13)
  br i1 %14, label %15, label %18

15:                                               ; preds = %1
  %16 = call i64 @llvm.coro.size.i64()
  %17 = call noalias noundef nonnull ptr @_Znwm(i64 noundef %16) #16
  br label %18

18:                                               ; preds = %15, %1
  %19 = phi ptr [ null, %1 ], [ %17, %15 ]
  %20 = call ptr @llvm.coro.begin(token %13, ptr %19)
  call void @llvm.lifetime.start.p0(ptr %3) #2
  call void @_ZN4Task12promise_type17get_return_objectEv(ptr dead_on_unwind writable sret(%struct.Task) align 8 %0, ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  call void @llvm.lifetime.start.p0(ptr %4) #2
  call void @_ZN4Task12promise_type15initial_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  %21 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %4) #2
  br i1 %21, label %26, label %22

22:                                               ; preds = %18
  %23 = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr %4, ptr %20, ptr @_Z7throwerv.__await_suspend_wrapper__init) #2
  %24 = call i8 @llvm.coro.suspend(token %23, i1 false)
  switch i8 %24, label %74 [
    i8 0, label %26
    i8 1, label %25
  ]

25:                                               ; preds = %22
  br label %27

26:                                               ; preds = %22, %18
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %4) #2
  br label %27

27:                                               ; preds = %26, %25
  %28 = phi i32 [ 0, %26 ], [ 2, %25 ]
  call void @llvm.lifetime.end.p0(ptr %4) #2
  switch i32 %28, label %66 [
    i32 0, label %29
  ]

29:                                               ; preds = %27
  call void @llvm.lifetime.start.p0(ptr %6) #2
  %30 = getelementptr inbounds nuw %struct.Guard, ptr %6, i32 0, i32 0
  store i32 7, ptr %30, align 4, !tbaa !8
  call void @llvm.lifetime.start.p0(ptr %7) #2
  call void @_ZN4Task12promise_type11yield_valueEi(ptr noundef nonnull align 4 dereferenceable(4) %3, i32 noundef 1) #2
  %31 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %7) #2
  br i1 %31, label %36, label %32

32:                                               ; preds = %29
  %33 = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr %7, ptr %20, ptr @_Z7throwerv.__await_suspend_wrapper__yield) #2
  %34 = call i8 @llvm.coro.suspend(token %33, i1 false)
  switch i8 %34, label %74 [
    i8 0, label %36
    i8 1, label %35
  ]

35:                                               ; preds = %32
  br label %37

36:                                               ; preds = %32, %29
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %7) #2
  br label %37

37:                                               ; preds = %36, %35
  %38 = phi i32 [ 0, %36 ], [ 2, %35 ]
  call void @llvm.lifetime.end.p0(ptr %7) #2
  switch i32 %38, label %56 [
    i32 0, label %39
  ]

39:                                               ; preds = %37
  %40 = call ptr @__cxa_allocate_exception(i64 4) #2
  store i32 2, ptr %40, align 16, !tbaa !4
  invoke void @__cxa_throw(ptr %40, ptr @_ZTIi, ptr null) #17
          to label %86 unwind label %41

41:                                               ; preds = %39
  %42 = landingpad { ptr, i32 }
          catch ptr null
  %43 = extractvalue { ptr, i32 } %42, 0
  store ptr %43, ptr %9, align 8
  %44 = extractvalue { ptr, i32 } %42, 1
  store i32 %44, ptr %10, align 4
  call void @_ZN5GuardD2Ev(ptr noundef nonnull align 4 dereferenceable(4) %6) #2
  call void @llvm.lifetime.end.p0(ptr %6) #2
  br label %45

45:                                               ; preds = %41
  %46 = load ptr, ptr %9, align 8
  %47 = call ptr @__cxa_begin_catch(ptr %46) #2
  call void @_ZN4Task12promise_type19unhandled_exceptionEv(ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  invoke void @__cxa_end_catch()
          to label %48 unwind label %57

48:                                               ; preds = %45
  br label %49

49:                                               ; preds = %48
  br label %50

50:                                               ; preds = %49
  call void @llvm.lifetime.start.p0(ptr %11) #2
  call void @_ZN4Task12promise_type13final_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %3) #2
  %51 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %11) #2
  br i1 %51, label %62, label %52

52:                                               ; preds = %50
  %53 = call token @llvm.coro.save(ptr null)
  call void @llvm.coro.await.suspend.void(ptr %11, ptr %20, ptr @_Z7throwerv.__await_suspend_wrapper__final) #2
  %54 = call i8 @llvm.coro.suspend(token %53, i1 true)
  switch i8 %54, label %74 [
    i8 0, label %62
    i8 1, label %55
  ]

55:                                               ; preds = %52
  br label %63

56:                                               ; preds = %37
  call void @_ZN5GuardD2Ev(ptr noundef nonnull align 4 dereferenceable(4) %6) #2
  call void @llvm.lifetime.end.p0(ptr %6) #2
  br label %66

57:                                               ; preds = %45
  %58 = landingpad { ptr, i32 }
          cleanup
  %59 = extractvalue { ptr, i32 } %58, 0
  store ptr %59, ptr %9, align 8
  %60 = extractvalue { ptr, i32 } %58, 1
  store i32 %60, ptr %10, align 4
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %61 = call i1 @llvm.coro.is_in_ramp()
  br i1 %61, label %75, label %81

62:                                               ; preds = %52, %50
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %11) #2
  br label %63

63:                                               ; preds = %62, %55
  %64 = phi i32 [ 0, %62 ], [ 2, %55 ]
  call void @llvm.lifetime.end.p0(ptr %11) #2
  switch i32 %64, label %66 [
    i32 0, label %65
  ]

65:                                               ; preds = %63
  br label %66

66:                                               ; preds = %65, %63, %56, %27
  %67 = phi i32 [ %28, %27 ], [ %38, %56 ], [ %64, %63 ], [ 0, %65 ]
  call void @llvm.lifetime.end.p0(ptr %3) #2
  %68 = call ptr @llvm.coro.free(token %13, ptr %20)
  %69 = icmp ne ptr %68, null
  br i1 %69, label %70, label %72

70:                                               ; preds = %66
  %71 = call i64 @llvm.coro.size.i64()
  call void @_ZdlPvm(ptr noundef %68, i64 noundef %71) #2
  br label %72

72:                                               ; preds = %66, %70
  switch i32 %67, label %86 [
    i32 0, label %73
    i32 2, label %74
  ]

73:                                               ; preds = %72
  br label %74

74:                                               ; preds = %73, %72, %52, %32, %22
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void

75:                                               ; preds = %57
  call void @llvm.lifetime.end.p0(ptr %3) #2
  %76 = call ptr @llvm.coro.free(token %13, ptr %20)
  %77 = icmp ne ptr %76, null
  br i1 %77, label %78, label %80

78:                                               ; preds = %75
  %79 = call i64 @llvm.coro.size.i64()
  call void @_ZdlPvm(ptr noundef %76, i64 noundef %79) #2
  br label %80

80:                                               ; preds = %75, %78
  br label %81

81:                                               ; preds = %80, %57
  %82 = load ptr, ptr %9, align 8
  %83 = load i32, ptr %10, align 4
  %84 = insertvalue { ptr, i32 } poison, ptr %82, 0
  %85 = insertvalue { ptr, i32 } %84, i32 %83, 1
  resume { ptr, i32 } %85

86:                                               ; preds = %72, %39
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
  store ptr %1, ptr %4, align 8, !tbaa !10
  %5 = load ptr, ptr %4, align 8
  %6 = getelementptr inbounds nuw %struct.Task, ptr %0, i32 0, i32 0
  %7 = call ptr @llvm.coro.promise(ptr %5, i32 4, i1 true)
  store ptr %7, ptr %6, align 8, !tbaa !13
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type15initial_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !10
  %3 = load ptr, ptr %2, align 8
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !15
  %3 = load ptr, ptr %2, align 8
  ret i1 false
}

; Function Attrs: nomerge nounwind
declare token @llvm.coro.save(ptr) #7

; Function Attrs: alwaysinline mustprogress
define internal void @_Z7throwerv.__await_suspend_wrapper__init(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !17
  store ptr %1, ptr %4, align 8, !tbaa !17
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
  store ptr %0, ptr %4, align 8, !tbaa !15
  %6 = load ptr, ptr %4, align 8
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %0) #6 comdat align 2 {
  %2 = alloca %"struct.std::coroutine_handle.0", align 8
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8, !tbaa !17
  %4 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %2, i32 0, i32 0
  %5 = load ptr, ptr %3, align 8, !tbaa !17
  store ptr %5, ptr %4, align 8, !tbaa !18
  %6 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %2, i32 0, i32 0
  %7 = load ptr, ptr %6, align 8
  ret ptr %7
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #6 comdat align 2 {
  %2 = alloca %"struct.std::coroutine_handle", align 8
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8, !tbaa !20
  %4 = load ptr, ptr %3, align 8
  %5 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %2, i32 0, i32 0
  %6 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %4, i32 0, i32 0
  %7 = load ptr, ptr %6, align 8, !tbaa !18
  store ptr %7, ptr %5, align 8, !tbaa !22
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
  store ptr %0, ptr %2, align 8, !tbaa !15
  %3 = load ptr, ptr %2, align 8
  ret void
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type11yield_valueEi(ptr noundef nonnull align 4 dereferenceable(4) %0, i32 noundef %1) #6 comdat align 2 {
  %3 = alloca ptr, align 8
  %4 = alloca i32, align 4
  store ptr %0, ptr %3, align 8, !tbaa !10
  store i32 %1, ptr %4, align 4, !tbaa !4
  %5 = load ptr, ptr %3, align 8
  %6 = load i32, ptr %4, align 4, !tbaa !4
  %7 = getelementptr inbounds nuw %"struct.Task::promise_type", ptr %5, i32 0, i32 0
  store i32 %6, ptr %7, align 4, !tbaa !24
  ret void
}

; Function Attrs: alwaysinline mustprogress
define internal void @_Z7throwerv.__await_suspend_wrapper__yield(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !17
  store ptr %1, ptr %4, align 8, !tbaa !17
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

declare ptr @__cxa_allocate_exception(i64)

declare void @__cxa_throw(ptr, ptr, ptr)

declare i32 @__gxx_personality_v0(...)

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN5GuardD2Ev(ptr noundef nonnull align 4 dereferenceable(4) %0) unnamed_addr #6 comdat align 2 personality ptr @__gxx_personality_v0 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !26
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Guard, ptr %3, i32 0, i32 0
  %5 = load i32, ptr %4, align 4, !tbaa !8
  %6 = invoke i32 (ptr, ...) @printf(ptr noundef @.str.1, i32 noundef %5)
          to label %7 unwind label %8

7:                                                ; preds = %1
  ret void

8:                                                ; preds = %1
  %9 = landingpad { ptr, i32 }
          catch ptr null
  %10 = extractvalue { ptr, i32 } %9, 0
  call void @__clang_call_terminate(ptr %10) #18
  unreachable
}

declare ptr @__cxa_begin_catch(ptr)

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type19unhandled_exceptionEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 personality ptr @__gxx_personality_v0 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !10
  %3 = load ptr, ptr %2, align 8
  %4 = invoke i32 (ptr, ...) @printf(ptr noundef @.str.2)
          to label %5 unwind label %6

5:                                                ; preds = %1
  ret void

6:                                                ; preds = %1
  %7 = landingpad { ptr, i32 }
          catch ptr null
  %8 = extractvalue { ptr, i32 } %7, 0
  call void @__clang_call_terminate(ptr %8) #18
  unreachable
}

declare void @__cxa_end_catch()

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type13final_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !10
  %3 = load ptr, ptr %2, align 8
  ret void
}

; Function Attrs: alwaysinline mustprogress
define internal void @_Z7throwerv.__await_suspend_wrapper__final(ptr noundef nonnull %0, ptr noundef %1) #8 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8, !tbaa !17
  store ptr %1, ptr %4, align 8, !tbaa !17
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
declare void @_ZdlPvm(ptr noundef, i64 noundef) #9

; Function Attrs: nounwind memory(argmem: read)
declare ptr @llvm.coro.free(token, ptr readonly captures(none)) #10

; Function Attrs: mustprogress norecurse uwtable
define dso_local noundef i32 @main() #11 personality ptr @__gxx_personality_v0 {
  %1 = alloca i32, align 4
  %2 = alloca %struct.Task, align 8
  %3 = alloca ptr, align 8
  %4 = alloca i32, align 4
  store i32 0, ptr %1, align 4
  call void @llvm.lifetime.start.p0(ptr %2) #2
  call void @_Z7throwerv(ptr dead_on_unwind writable sret(%struct.Task) align 8 %2)
  br label %5

5:                                                ; preds = %17, %0
  %6 = invoke noundef zeroext i1 @_ZN4Task4stepEv(ptr noundef nonnull align 8 dereferenceable(8) %2)
          to label %7 unwind label %9

7:                                                ; preds = %5
  br i1 %6, label %13, label %8

8:                                                ; preds = %7
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %2) #2
  call void @llvm.lifetime.end.p0(ptr %2) #2
  br label %18

9:                                                ; preds = %15, %13, %5
  %10 = landingpad { ptr, i32 }
          cleanup
  %11 = extractvalue { ptr, i32 } %10, 0
  store ptr %11, ptr %3, align 8
  %12 = extractvalue { ptr, i32 } %10, 1
  store i32 %12, ptr %4, align 4
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %2) #2
  call void @llvm.lifetime.end.p0(ptr %2) #2
  br label %20

13:                                               ; preds = %7
  %14 = invoke noundef i32 @_ZN4Task5valueEv(ptr noundef nonnull align 8 dereferenceable(8) %2)
          to label %15 unwind label %9

15:                                               ; preds = %13
  %16 = invoke i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %14)
          to label %17 unwind label %9

17:                                               ; preds = %15
  br label %5, !llvm.loop !28

18:                                               ; preds = %8
  %19 = load i32, ptr %1, align 4
  ret i32 %19

20:                                               ; preds = %9
  %21 = load ptr, ptr %3, align 8
  %22 = load i32, ptr %4, align 4
  %23 = insertvalue { ptr, i32 } poison, ptr %21, 0
  %24 = insertvalue { ptr, i32 } %23, i32 %22, 1
  resume { ptr, i32 } %24
}

; Function Attrs: mustprogress uwtable
define linkonce_odr dso_local noundef zeroext i1 @_ZN4Task4stepEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #12 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !30
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0
  %5 = load ptr, ptr %4, align 8, !tbaa !13
  call void @llvm.coro.resume(ptr %5)
  %6 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0
  %7 = load ptr, ptr %6, align 8, !tbaa !13
  %8 = call i1 @llvm.coro.done(ptr %7)
  %9 = xor i1 %8, true
  ret i1 %9
}

declare i32 @printf(ptr noundef, ...) #13

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local noundef i32 @_ZN4Task5valueEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !30
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0
  %5 = load ptr, ptr %4, align 8, !tbaa !13
  %6 = call ptr @llvm.coro.promise(ptr %5, i32 4, i1 false)
  %7 = getelementptr inbounds nuw %"struct.Task::promise_type", ptr %6, i32 0, i32 0
  %8 = load i32, ptr %7, align 4, !tbaa !24
  ret i32 %8
}

; Function Attrs: mustprogress nounwind uwtable
define linkonce_odr dso_local void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #6 comdat align 2 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8, !tbaa !30
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0
  %5 = load ptr, ptr %4, align 8, !tbaa !13
  call void @llvm.coro.destroy(ptr %5)
  ret void
}

; Function Attrs: nounwind memory(none)
declare ptr @llvm.coro.promise(ptr captures(none), i32, i1) #4

; Function Attrs: noinline noreturn nounwind uwtable
define linkonce_odr hidden void @__clang_call_terminate(ptr noundef %0) #14 comdat {
  %2 = call ptr @__cxa_begin_catch(ptr %0) #2
  call void @_ZSt9terminatev() #18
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
attributes #9 = { nobuiltin nounwind "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #10 = { nounwind memory(argmem: read) }
attributes #11 = { mustprogress norecurse uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #12 = { mustprogress uwtable "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #13 = { "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #14 = { noinline noreturn nounwind uwtable "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #15 = { nounwind memory(argmem: readwrite) }
attributes #16 = { allocsize(0) }
attributes #17 = { noreturn }
attributes #18 = { noreturn nounwind }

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
!8 = !{!9, !5, i64 0}
!9 = !{!"_ZTS5Guard", !5, i64 0}
!10 = !{!11, !11, i64 0}
!11 = !{!"p1 _ZTSN4Task12promise_typeE", !12, i64 0}
!12 = !{!"any pointer", !6, i64 0}
!13 = !{!14, !12, i64 0}
!14 = !{!"_ZTS4Task", !12, i64 0}
!15 = !{!16, !16, i64 0}
!16 = !{!"p1 _ZTS5Pause", !12, i64 0}
!17 = !{!12, !12, i64 0}
!18 = !{!19, !12, i64 0}
!19 = !{!"_ZTSSt16coroutine_handleIN4Task12promise_typeEE", !12, i64 0}
!20 = !{!21, !21, i64 0}
!21 = !{!"p1 _ZTSSt16coroutine_handleIN4Task12promise_typeEE", !12, i64 0}
!22 = !{!23, !12, i64 0}
!23 = !{!"_ZTSSt16coroutine_handleIvE", !12, i64 0}
!24 = !{!25, !5, i64 0}
!25 = !{!"_ZTSN4Task12promise_typeE", !5, i64 0}
!26 = !{!27, !27, i64 0}
!27 = !{!"p1 _ZTS5Guard", !12, i64 0}
!28 = distinct !{!28, !29}
!29 = !{!"llvm.loop.mustprogress"}
!30 = !{!31, !31, i64 0}
!31 = !{!"p1 _ZTS4Task", !12, i64 0}
