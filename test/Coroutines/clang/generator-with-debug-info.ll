; Clang's -O0 -g generator runs, and a debugger finds its locals in the frame after a resume.
; The IR is the output of this command, run in this folder:
;   clang++-22 -std=c++20 -O0 -g -S -emit-llvm -Xclang -disable-llvm-passes -fno-ident -fdebug-compilation-dir=. Inputs/generator-with-debug-info.cpp -o -
; RUN: opt -S -passes='default<O0>' %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lli %t.ll | FileCheck %s --check-prefix=PRINTS --match-full-lines
; RUN: opt -S -O2 %s | lli | FileCheck %s --check-prefix=PRINTS --match-full-lines

; CHECK: define internal fastcc void @_Z7squaresi.resume({{.*}} !dbg [[RESUME:![0-9]+]]
; CHECK: #dbg_declare(ptr %{{.*}}debug, {{![0-9]+}}, !DIExpression(DW_OP_deref, DW_OP_plus_uconst, {{[0-9]+}})
; CHECK-DAG: [[RESUME]] = distinct !DISubprogram(name: "squares", linkageName: "_Z7squaresi.resume"
; CHECK-DAG: !DILocalVariable(name: "__coro_frame", scope: [[RESUME]]
; CHECK-DAG: !DILocalVariable(name: "count", arg: 1, scope: [[RESUME]]

; PRINTS: 1
; PRINTS-NEXT: 4
; PRINTS-NEXT: 9

; ModuleID = 'Inputs/generator-with-debug-info.cpp'
source_filename = "Inputs/generator-with-debug-info.cpp"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

%struct.Task = type { ptr }
%"struct.Task::promise_type" = type { i32 }
%struct.Pause = type { i8 }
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

$_ZN4Task12promise_type11return_voidEv = comdat any

$_ZN4Task12promise_type13final_suspendEv = comdat any

$_ZN4Task4stepEv = comdat any

$_ZN4Task5valueEv = comdat any

$_ZN4TaskD2Ev = comdat any

@.str = private unnamed_addr constant [4 x i8] c"%d\0A\00", align 1, !dbg !0

; Function Attrs: mustprogress noinline optnone presplitcoroutine uwtable
define dso_local void @_Z7squaresi(ptr dead_on_unwind noalias writable sret(%struct.Task) align 8 %0, i32 noundef %1) #0 !dbg !83 {
  %3 = alloca ptr, align 8
  %4 = alloca i32, align 4, !coro.outside.frame !86
  %5 = alloca i32, align 4
  %6 = alloca %"struct.Task::promise_type", align 4
  %7 = alloca %struct.Pause, align 1
  %8 = alloca %struct.Pause, align 1
  %9 = alloca i32, align 4
  %10 = alloca %struct.Pause, align 1
  %11 = alloca %struct.Pause, align 1
  %12 = alloca %struct.Pause, align 1
  %13 = alloca %struct.Pause, align 1
  store ptr %0, ptr %3, align 8
  store i32 %1, ptr %4, align 4
    #dbg_declare(ptr %4, !87, !DIExpression(), !88)
  %14 = call token @llvm.coro.id(i32 16, ptr %6, ptr null, ptr null), !dbg !89
  %15 = call i1 @llvm.coro.alloc(token %14), !dbg !89
  br i1 %15, label %16, label %19, !dbg !89

16:                                               ; preds = %2
  %17 = call i64 @llvm.coro.size.i64(), !dbg !90
  %18 = call noalias noundef nonnull ptr @_Znwm(i64 noundef %17) #15, !dbg !90
  br label %19, !dbg !89

19:                                               ; preds = %16, %2
  %20 = phi ptr [ null, %2 ], [ %18, %16 ], !dbg !89
  %21 = call ptr @llvm.coro.begin(token %14, ptr %20), !dbg !89
  call void @llvm.lifetime.start.p0(ptr %5) #2, !dbg !91
    #dbg_declare(ptr %5, !87, !DIExpression(), !92)
  %22 = load i32, ptr %4, align 4, !dbg !91
  store i32 %22, ptr %5, align 4, !dbg !91
  call void @llvm.lifetime.start.p0(ptr %6) #2, !dbg !90
    #dbg_declare(ptr %6, !93, !DIExpression(), !92)
  %23 = getelementptr inbounds nuw %"struct.Task::promise_type", ptr %6, i32 0, i32 0, !dbg !90
  %24 = load i32, ptr %5, align 4, !dbg !90
  store i32 %24, ptr %23, align 4, !dbg !90
  call void @_ZN4Task12promise_type17get_return_objectEv(ptr dead_on_unwind writable sret(%struct.Task) align 8 %0, ptr noundef nonnull align 4 dereferenceable(4) %6) #2, !dbg !90
  call void @llvm.lifetime.start.p0(ptr %7) #2, !dbg !90
  call void @_ZN4Task12promise_type15initial_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %6) #2, !dbg !90
  %25 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %7) #2, !dbg !90
  br i1 %25, label %30, label %26, !dbg !90

26:                                               ; preds = %19
  %27 = call token @llvm.coro.save(ptr null), !dbg !90
  call void @llvm.coro.await.suspend.void(ptr %7, ptr %21, ptr @_Z7squaresi.__await_suspend_wrapper__init) #2, !dbg !90
  %28 = call i8 @llvm.coro.suspend(token %27, i1 false), !dbg !90
  switch i8 %28, label %76 [
    i8 0, label %30
    i8 1, label %29
  ], !dbg !90

29:                                               ; preds = %26
  br label %31, !dbg !90

30:                                               ; preds = %26, %19
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %7) #2, !dbg !90
  br label %31, !dbg !90

31:                                               ; preds = %30, %29
  %32 = phi i32 [ 0, %30 ], [ 2, %29 ]
  call void @llvm.lifetime.end.p0(ptr %7) #2, !dbg !90
  switch i32 %32, label %68 [
    i32 0, label %33
  ]

33:                                               ; preds = %31
  call void @llvm.lifetime.start.p0(ptr %9) #2, !dbg !101
    #dbg_declare(ptr %9, !104, !DIExpression(), !105)
  store i32 1, ptr %9, align 4, !dbg !105
  br label %34, !dbg !101

34:                                               ; preds = %52, %33
  %35 = load i32, ptr %9, align 4, !dbg !106
  %36 = load i32, ptr %5, align 4, !dbg !108
  %37 = icmp sle i32 %35, %36, !dbg !109
  br i1 %37, label %39, label %38, !dbg !110

38:                                               ; preds = %34
  br label %55, !dbg !110

39:                                               ; preds = %34
  call void @llvm.lifetime.start.p0(ptr %10) #2, !dbg !111
  %40 = load i32, ptr %9, align 4, !dbg !112
  %41 = load i32, ptr %9, align 4, !dbg !113
  %42 = mul nsw i32 %40, %41, !dbg !114
  call void @_ZN4Task12promise_type11yield_valueEi(ptr noundef nonnull align 4 dereferenceable(4) %6, i32 noundef %42) #2, !dbg !111
  %43 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %10) #2, !dbg !111
  br i1 %43, label %48, label %44, !dbg !111

44:                                               ; preds = %39
  %45 = call token @llvm.coro.save(ptr null), !dbg !111
  call void @llvm.coro.await.suspend.void(ptr %10, ptr %21, ptr @_Z7squaresi.__await_suspend_wrapper__yield) #2, !dbg !111
  %46 = call i8 @llvm.coro.suspend(token %45, i1 false), !dbg !111
  switch i8 %46, label %76 [
    i8 0, label %48
    i8 1, label %47
  ], !dbg !111

47:                                               ; preds = %44
  br label %49, !dbg !111

48:                                               ; preds = %44, %39
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %10) #2, !dbg !111
  br label %49, !dbg !111

49:                                               ; preds = %48, %47
  %50 = phi i32 [ 0, %48 ], [ 2, %47 ]
  call void @llvm.lifetime.end.p0(ptr %10) #2, !dbg !111
  switch i32 %50, label %55 [
    i32 0, label %51
  ]

51:                                               ; preds = %49
  br label %52, !dbg !111

52:                                               ; preds = %51
  %53 = load i32, ptr %9, align 4, !dbg !115
  %54 = add nsw i32 %53, 1, !dbg !115
  store i32 %54, ptr %9, align 4, !dbg !115
  br label %34, !dbg !116, !llvm.loop !117

55:                                               ; preds = %49, %38
  %56 = phi i32 [ %50, %49 ], [ 4, %38 ]
  call void @llvm.lifetime.end.p0(ptr %9) #2, !dbg !116
  switch i32 %56, label %68 [
    i32 4, label %57
  ]

57:                                               ; preds = %55
  call void @_ZN4Task12promise_type11return_voidEv(ptr noundef nonnull align 4 dereferenceable(4) %6) #2, !dbg !90
  br label %58, !dbg !90

58:                                               ; preds = %57
  call void @llvm.lifetime.start.p0(ptr %12) #2, !dbg !90
  call void @_ZN4Task12promise_type13final_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %6) #2, !dbg !90
  %59 = call noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %12) #2, !dbg !90
  br i1 %59, label %64, label %60, !dbg !90

60:                                               ; preds = %58
  %61 = call token @llvm.coro.save(ptr null), !dbg !90
  call void @llvm.coro.await.suspend.void(ptr %12, ptr %21, ptr @_Z7squaresi.__await_suspend_wrapper__final) #2, !dbg !90
  %62 = call i8 @llvm.coro.suspend(token %61, i1 true), !dbg !90
  switch i8 %62, label %76 [
    i8 0, label %64
    i8 1, label %63
  ], !dbg !90

63:                                               ; preds = %60
  br label %65, !dbg !90

64:                                               ; preds = %60, %58
  call void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %12) #2, !dbg !90
  br label %65, !dbg !90

65:                                               ; preds = %64, %63
  %66 = phi i32 [ 0, %64 ], [ 2, %63 ]
  call void @llvm.lifetime.end.p0(ptr %12) #2, !dbg !90
  switch i32 %66, label %68 [
    i32 0, label %67
  ]

67:                                               ; preds = %65
  br label %68, !dbg !90

68:                                               ; preds = %67, %65, %55, %31
  %69 = phi i32 [ %32, %31 ], [ %56, %55 ], [ %66, %65 ], [ 0, %67 ], !dbg !92
  call void @llvm.lifetime.end.p0(ptr %6) #2, !dbg !90
  call void @llvm.lifetime.end.p0(ptr %5) #2, !dbg !90
  %70 = call ptr @llvm.coro.free(token %14, ptr %21), !dbg !90
  %71 = icmp ne ptr %70, null, !dbg !90
  br i1 %71, label %72, label %74, !dbg !90

72:                                               ; preds = %68
  %73 = call i64 @llvm.coro.size.i64(), !dbg !90
  call void @_ZdlPvm(ptr noundef %70, i64 noundef %73) #2, !dbg !90
  br label %74, !dbg !90

74:                                               ; preds = %68, %72
  switch i32 %69, label %77 [
    i32 0, label %75
    i32 2, label %76
  ]

75:                                               ; preds = %74
  br label %76, !dbg !90

76:                                               ; preds = %75, %74, %60, %44, %26
  call void @llvm.coro.end(ptr null, i1 false, token none), !dbg !90
  ret void, !dbg !90

77:                                               ; preds = %74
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

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type17get_return_objectEv(ptr dead_on_unwind noalias writable sret(%struct.Task) align 8 %0, ptr noundef nonnull align 4 dereferenceable(4) %1) #6 comdat align 2 !dbg !120 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8
  store ptr %1, ptr %4, align 8
    #dbg_declare(ptr %4, !121, !DIExpression(), !122)
  %5 = load ptr, ptr %4, align 8
  %6 = getelementptr inbounds nuw %struct.Task, ptr %0, i32 0, i32 0, !dbg !123
  %7 = call ptr @llvm.coro.promise(ptr %5, i32 4, i1 true), !dbg !124
  store ptr %7, ptr %6, align 8, !dbg !123
  ret void, !dbg !125
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type15initial_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 !dbg !126 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !127, !DIExpression(), !128)
  %3 = load ptr, ptr %2, align 8
  ret void, !dbg !129
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local noundef zeroext i1 @_ZN5Pause11await_readyEv(ptr noundef nonnull align 1 dereferenceable(1) %0) #6 comdat align 2 !dbg !130 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !131, !DIExpression(), !133)
  %3 = load ptr, ptr %2, align 8
  ret i1 false, !dbg !134
}

; Function Attrs: nomerge nounwind
declare token @llvm.coro.save(ptr) #7

; Function Attrs: alwaysinline mustprogress
define internal void @_Z7squaresi.__await_suspend_wrapper__init(ptr noundef nonnull %0, ptr noundef %1) #8 !dbg !135 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8
    #dbg_declare(ptr %3, !137, !DIExpression(), !138)
  store ptr %1, ptr %4, align 8
    #dbg_declare(ptr %4, !139, !DIExpression(), !138)
  %7 = load ptr, ptr %3, align 8
  %8 = load ptr, ptr %4, align 8
  %9 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %8) #2, !dbg !140
  %10 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %6, i32 0, i32 0, !dbg !140
  store ptr %9, ptr %10, align 8, !dbg !140
  %11 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %6) #2, !dbg !140
  %12 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0, !dbg !140
  store ptr %11, ptr %12, align 8, !dbg !140
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0, !dbg !140
  %14 = load ptr, ptr %13, align 8, !dbg !140
  call void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %7, ptr %14) #2, !dbg !140
  ret void, !dbg !140
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %0, ptr %1) #6 comdat align 2 !dbg !141 {
  %3 = alloca %"struct.std::coroutine_handle", align 8
  %4 = alloca ptr, align 8
  %5 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %3, i32 0, i32 0
  store ptr %1, ptr %5, align 8
  store ptr %0, ptr %4, align 8
    #dbg_declare(ptr %4, !142, !DIExpression(), !143)
    #dbg_declare(ptr %3, !144, !DIExpression(), !145)
  %6 = load ptr, ptr %4, align 8
  ret void, !dbg !146
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %0) #6 comdat align 2 !dbg !147 {
  %2 = alloca %"struct.std::coroutine_handle.0", align 8
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8
    #dbg_declare(ptr %3, !164, !DIExpression(), !165)
  %4 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %2, i32 0, i32 0, !dbg !166
  %5 = load ptr, ptr %3, align 8, !dbg !167
  store ptr %5, ptr %4, align 8, !dbg !166
  %6 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %2, i32 0, i32 0, !dbg !168
  %7 = load ptr, ptr %6, align 8, !dbg !168
  ret ptr %7, !dbg !168
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #6 comdat align 2 !dbg !169 {
  %2 = alloca %"struct.std::coroutine_handle", align 8
  %3 = alloca ptr, align 8
  store ptr %0, ptr %3, align 8
    #dbg_declare(ptr %3, !170, !DIExpression(), !172)
  %4 = load ptr, ptr %3, align 8
  %5 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %2, i32 0, i32 0, !dbg !173
  %6 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %4, i32 0, i32 0, !dbg !174
  %7 = load ptr, ptr %6, align 8, !dbg !174
  store ptr %7, ptr %5, align 8, !dbg !173
  %8 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %2, i32 0, i32 0, !dbg !175
  %9 = load ptr, ptr %8, align 8, !dbg !175
  ret ptr %9, !dbg !175
}

declare void @llvm.coro.await.suspend.void(ptr, ptr, ptr)

; Function Attrs: nounwind
declare i8 @llvm.coro.suspend(token, i1) #2

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN5Pause12await_resumeEv(ptr noundef nonnull align 1 dereferenceable(1) %0) #6 comdat align 2 !dbg !176 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !177, !DIExpression(), !178)
  %3 = load ptr, ptr %2, align 8
  ret void, !dbg !179
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: readwrite)
declare void @llvm.lifetime.end.p0(ptr captures(none)) #5

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type11yield_valueEi(ptr noundef nonnull align 4 dereferenceable(4) %0, i32 noundef %1) #6 comdat align 2 !dbg !180 {
  %3 = alloca ptr, align 8
  %4 = alloca i32, align 4
  store ptr %0, ptr %3, align 8
    #dbg_declare(ptr %3, !181, !DIExpression(), !182)
  store i32 %1, ptr %4, align 4
    #dbg_declare(ptr %4, !183, !DIExpression(), !184)
  %5 = load ptr, ptr %3, align 8
  %6 = load i32, ptr %4, align 4, !dbg !185
  %7 = getelementptr inbounds nuw %"struct.Task::promise_type", ptr %5, i32 0, i32 0, !dbg !186
  store i32 %6, ptr %7, align 4, !dbg !187
  ret void, !dbg !188
}

; Function Attrs: alwaysinline mustprogress
define internal void @_Z7squaresi.__await_suspend_wrapper__yield(ptr noundef nonnull %0, ptr noundef %1) #8 !dbg !189 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8
    #dbg_declare(ptr %3, !190, !DIExpression(), !191)
  store ptr %1, ptr %4, align 8
    #dbg_declare(ptr %4, !192, !DIExpression(), !191)
  %7 = load ptr, ptr %3, align 8
  %8 = load ptr, ptr %4, align 8
  %9 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %8) #2, !dbg !193
  %10 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %6, i32 0, i32 0, !dbg !193
  store ptr %9, ptr %10, align 8, !dbg !193
  %11 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %6) #2, !dbg !193
  %12 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0, !dbg !193
  store ptr %11, ptr %12, align 8, !dbg !193
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0, !dbg !193
  %14 = load ptr, ptr %13, align 8, !dbg !193
  call void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %7, ptr %14) #2, !dbg !193
  ret void, !dbg !193
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type11return_voidEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 !dbg !194 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !195, !DIExpression(), !196)
  %3 = load ptr, ptr %2, align 8
  ret void, !dbg !197
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN4Task12promise_type13final_suspendEv(ptr noundef nonnull align 4 dereferenceable(4) %0) #6 comdat align 2 !dbg !198 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !199, !DIExpression(), !200)
  %3 = load ptr, ptr %2, align 8
  ret void, !dbg !201
}

; Function Attrs: alwaysinline mustprogress
define internal void @_Z7squaresi.__await_suspend_wrapper__final(ptr noundef nonnull %0, ptr noundef %1) #8 !dbg !202 {
  %3 = alloca ptr, align 8
  %4 = alloca ptr, align 8
  %5 = alloca %"struct.std::coroutine_handle", align 8
  %6 = alloca %"struct.std::coroutine_handle.0", align 8
  store ptr %0, ptr %3, align 8
    #dbg_declare(ptr %3, !203, !DIExpression(), !204)
  store ptr %1, ptr %4, align 8
    #dbg_declare(ptr %4, !205, !DIExpression(), !204)
  %7 = load ptr, ptr %3, align 8
  %8 = load ptr, ptr %4, align 8
  %9 = call ptr @_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv(ptr noundef %8) #2, !dbg !206
  %10 = getelementptr inbounds nuw %"struct.std::coroutine_handle.0", ptr %6, i32 0, i32 0, !dbg !206
  store ptr %9, ptr %10, align 8, !dbg !206
  %11 = call ptr @_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv(ptr noundef nonnull align 8 dereferenceable(8) %6) #2, !dbg !206
  %12 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0, !dbg !206
  store ptr %11, ptr %12, align 8, !dbg !206
  %13 = getelementptr inbounds nuw %"struct.std::coroutine_handle", ptr %5, i32 0, i32 0, !dbg !206
  %14 = load ptr, ptr %13, align 8, !dbg !206
  call void @_ZN5Pause13await_suspendESt16coroutine_handleIvE(ptr noundef nonnull align 1 dereferenceable(1) %7, ptr %14) #2, !dbg !206
  ret void, !dbg !206
}

; Function Attrs: nobuiltin nounwind
declare void @_ZdlPvm(ptr noundef, i64 noundef) #9

; Function Attrs: nounwind memory(argmem: read)
declare ptr @llvm.coro.free(token, ptr readonly captures(none)) #10

; Function Attrs: nounwind
declare void @llvm.coro.end(ptr, i1, token) #2

; Function Attrs: mustprogress noinline norecurse optnone uwtable
define dso_local noundef i32 @main() #11 personality ptr @__gxx_personality_v0 !dbg !207 {
  %1 = alloca i32, align 4
  %2 = alloca %struct.Task, align 8
  %3 = alloca ptr, align 8
  %4 = alloca i32, align 4
  store i32 0, ptr %1, align 4
    #dbg_declare(ptr %2, !210, !DIExpression(), !212)
  call void @_Z7squaresi(ptr dead_on_unwind writable sret(%struct.Task) align 8 %2, i32 noundef 3), !dbg !213
  br label %5, !dbg !214

5:                                                ; preds = %17, %0
  %6 = invoke noundef zeroext i1 @_ZN4Task4stepEv(ptr noundef nonnull align 8 dereferenceable(8) %2)
          to label %7 unwind label %9, !dbg !215

7:                                                ; preds = %5
  br i1 %6, label %13, label %8, !dbg !217

8:                                                ; preds = %7
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %2) #2, !dbg !218
  br label %18

9:                                                ; preds = %15, %13, %5
  %10 = landingpad { ptr, i32 }
          cleanup, !dbg !219
  %11 = extractvalue { ptr, i32 } %10, 0, !dbg !219
  store ptr %11, ptr %3, align 8, !dbg !219
  %12 = extractvalue { ptr, i32 } %10, 1, !dbg !219
  store i32 %12, ptr %4, align 4, !dbg !219
  call void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %2) #2, !dbg !218
  br label %20, !dbg !218

13:                                               ; preds = %7
  %14 = invoke noundef i32 @_ZN4Task5valueEv(ptr noundef nonnull align 8 dereferenceable(8) %2)
          to label %15 unwind label %9, !dbg !220

15:                                               ; preds = %13
  %16 = invoke i32 (ptr, ...) @printf(ptr noundef @.str, i32 noundef %14)
          to label %17 unwind label %9, !dbg !221

17:                                               ; preds = %15
  br label %5, !dbg !218, !llvm.loop !222

18:                                               ; preds = %8
  %19 = load i32, ptr %1, align 4, !dbg !224
  ret i32 %19, !dbg !224

20:                                               ; preds = %9
  %21 = load ptr, ptr %3, align 8, !dbg !218
  %22 = load i32, ptr %4, align 4, !dbg !218
  %23 = insertvalue { ptr, i32 } poison, ptr %21, 0, !dbg !218
  %24 = insertvalue { ptr, i32 } %23, i32 %22, 1, !dbg !218
  resume { ptr, i32 } %24, !dbg !218
}

; Function Attrs: mustprogress noinline optnone uwtable
define linkonce_odr dso_local noundef zeroext i1 @_ZN4Task4stepEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #12 comdat align 2 !dbg !225 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !226, !DIExpression(), !228)
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0, !dbg !229
  %5 = load ptr, ptr %4, align 8, !dbg !229
  call void @llvm.coro.resume(ptr %5), !dbg !230
  %6 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0, !dbg !231
  %7 = load ptr, ptr %6, align 8, !dbg !231
  %8 = call i1 @llvm.coro.done(ptr %7), !dbg !232
  %9 = xor i1 %8, true, !dbg !233
  ret i1 %9, !dbg !234
}

declare i32 @__gxx_personality_v0(...)

declare i32 @printf(ptr noundef, ...) #13

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local noundef i32 @_ZN4Task5valueEv(ptr noundef nonnull align 8 dereferenceable(8) %0) #6 comdat align 2 !dbg !235 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !236, !DIExpression(), !237)
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0, !dbg !238
  %5 = load ptr, ptr %4, align 8, !dbg !238
  %6 = call ptr @llvm.coro.promise(ptr %5, i32 4, i1 false), !dbg !239
  %7 = getelementptr inbounds nuw %"struct.Task::promise_type", ptr %6, i32 0, i32 0, !dbg !240
  %8 = load i32, ptr %7, align 4, !dbg !240
  ret i32 %8, !dbg !241
}

; Function Attrs: mustprogress noinline nounwind optnone uwtable
define linkonce_odr dso_local void @_ZN4TaskD2Ev(ptr noundef nonnull align 8 dereferenceable(8) %0) unnamed_addr #6 comdat align 2 !dbg !242 {
  %2 = alloca ptr, align 8
  store ptr %0, ptr %2, align 8
    #dbg_declare(ptr %2, !243, !DIExpression(), !244)
  %3 = load ptr, ptr %2, align 8
  %4 = getelementptr inbounds nuw %struct.Task, ptr %3, i32 0, i32 0, !dbg !245
  %5 = load ptr, ptr %4, align 8, !dbg !245
  call void @llvm.coro.destroy(ptr %5), !dbg !247
  ret void, !dbg !248
}

; Function Attrs: nounwind memory(none)
declare ptr @llvm.coro.promise(ptr captures(none), i32, i1) #4

declare void @llvm.coro.resume(ptr)

; Function Attrs: nounwind memory(argmem: readwrite)
declare i1 @llvm.coro.done(ptr readonly captures(none)) #14

declare void @llvm.coro.destroy(ptr)

attributes #0 = { mustprogress noinline optnone presplitcoroutine uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #1 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #2 = { nounwind }
attributes #3 = { nobuiltin allocsize(0) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #4 = { nounwind memory(none) }
attributes #5 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #6 = { mustprogress noinline nounwind optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #7 = { nomerge nounwind }
attributes #8 = { alwaysinline mustprogress "min-legal-vector-width"="0" "sample-profile-suffix-elision-policy"="selected" }
attributes #9 = { nobuiltin nounwind "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #10 = { nounwind memory(argmem: read) }
attributes #11 = { mustprogress noinline norecurse optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #12 = { mustprogress noinline optnone uwtable "frame-pointer"="all" "min-legal-vector-width"="0" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #13 = { "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "target-cpu"="x86-64" "target-features"="+cmov,+cx8,+fxsr,+mmx,+sse,+sse2,+x87" "tune-cpu"="generic" }
attributes #14 = { nounwind memory(argmem: readwrite) }
attributes #15 = { allocsize(0) }

!llvm.dbg.cu = !{!8}
!llvm.module.flags = !{!76, !77, !78, !79, !80, !81, !82}

!0 = !DIGlobalVariableExpression(var: !1, expr: !DIExpression())
!1 = distinct !DIGlobalVariable(scope: null, file: !2, line: 10, type: !3, isLocal: true, isDefinition: true)
!2 = !DIFile(filename: "Inputs/generator-with-debug-info.cpp", directory: ".", checksumkind: CSK_MD5, checksum: "13fed92cb4b3659fa1bdabcd9d2ed343")
!3 = !DICompositeType(tag: DW_TAG_array_type, baseType: !4, size: 32, elements: !6)
!4 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !5)
!5 = !DIBasicType(name: "char", size: 8, encoding: DW_ATE_signed_char)
!6 = !{!7}
!7 = !DISubrange(count: 4)
!8 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, file: !2, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, retainedTypes: !9, globals: !75, splitDebugInlining: false, nameTableKind: None)
!9 = !{!10}
!10 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64)
!11 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "promise_type", scope: !13, file: !12, line: 22, size: 32, flags: DIFlagTypePassByValue, elements: !29, identifier: "_ZTSN4Task12promise_typeE")
!12 = !DIFile(filename: "Inputs/coroutine.h", directory: ".", checksumkind: CSK_MD5, checksum: "be02b6fd680eacc7883b1d127a4e81eb")
!13 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Task", file: !12, line: 21, size: 64, flags: DIFlagTypePassByReference | DIFlagNonTrivial, elements: !14, identifier: "_ZTS4Task")
!14 = !{!15, !17, !22, !26}
!15 = !DIDerivedType(tag: DW_TAG_member, name: "frame", scope: !13, file: !12, line: 31, baseType: !16, size: 64)
!16 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: null, size: 64)
!17 = !DISubprogram(name: "step", linkageName: "_ZN4Task4stepEv", scope: !13, file: !12, line: 32, type: !18, scopeLine: 32, flags: DIFlagPrototyped, spFlags: 0)
!18 = !DISubroutineType(types: !19)
!19 = !{!20, !21}
!20 = !DIBasicType(name: "bool", size: 8, encoding: DW_ATE_boolean)
!21 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !13, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!22 = !DISubprogram(name: "value", linkageName: "_ZN4Task5valueEv", scope: !13, file: !12, line: 33, type: !23, scopeLine: 33, flags: DIFlagPrototyped, spFlags: 0)
!23 = !DISubroutineType(types: !24)
!24 = !{!25, !21}
!25 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!26 = !DISubprogram(name: "~Task", linkageName: "_ZN4TaskD4Ev", scope: !13, file: !12, line: 34, type: !27, scopeLine: 34, flags: DIFlagPrototyped, spFlags: 0)
!27 = !DISubroutineType(types: !28)
!28 = !{null, !21}
!29 = !{!30, !31, !35, !67, !68, !71, !74}
!30 = !DIDerivedType(tag: DW_TAG_member, name: "value", scope: !11, file: !12, line: 23, baseType: !25, size: 32)
!31 = !DISubprogram(name: "get_return_object", linkageName: "_ZN4Task12promise_type17get_return_objectEv", scope: !11, file: !12, line: 24, type: !32, scopeLine: 24, flags: DIFlagPrototyped, spFlags: 0)
!32 = !DISubroutineType(types: !33)
!33 = !{!13, !34}
!34 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !11, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!35 = !DISubprogram(name: "initial_suspend", linkageName: "_ZN4Task12promise_type15initial_suspendEv", scope: !11, file: !12, line: 25, type: !36, scopeLine: 25, flags: DIFlagPrototyped, spFlags: 0)
!36 = !DISubroutineType(types: !37)
!37 = !{!38, !34}
!38 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "Pause", file: !12, line: 15, size: 8, flags: DIFlagTypePassByValue, elements: !39, identifier: "_ZTS5Pause")
!39 = !{!40, !44, !64}
!40 = !DISubprogram(name: "await_ready", linkageName: "_ZN5Pause11await_readyEv", scope: !38, file: !12, line: 16, type: !41, scopeLine: 16, flags: DIFlagPrototyped, spFlags: 0)
!41 = !DISubroutineType(types: !42)
!42 = !{!20, !43}
!43 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !38, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!44 = !DISubprogram(name: "await_suspend", linkageName: "_ZN5Pause13await_suspendESt16coroutine_handleIvE", scope: !38, file: !12, line: 17, type: !45, scopeLine: 17, flags: DIFlagPrototyped, spFlags: 0)
!45 = !DISubroutineType(types: !46)
!46 = !{null, !43, !47}
!47 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "coroutine_handle<void>", scope: !48, file: !12, line: 7, size: 64, flags: DIFlagTypePassByValue, elements: !49, templateParams: !62, identifier: "_ZTSSt16coroutine_handleIvE")
!48 = !DINamespace(name: "std", scope: null)
!49 = !{!50, !51, !54, !59}
!50 = !DIDerivedType(tag: DW_TAG_member, name: "frame", scope: !47, file: !12, line: 8, baseType: !16, size: 64)
!51 = !DISubprogram(name: "from_address", linkageName: "_ZNSt16coroutine_handleIvE12from_addressEPv", scope: !47, file: !12, line: 9, type: !52, scopeLine: 9, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!52 = !DISubroutineType(types: !53)
!53 = !{!47, !16}
!54 = !DISubprogram(name: "address", linkageName: "_ZNKSt16coroutine_handleIvE7addressEv", scope: !47, file: !12, line: 10, type: !55, scopeLine: 10, flags: DIFlagPrototyped, spFlags: 0)
!55 = !DISubroutineType(types: !56)
!56 = !{!16, !57}
!57 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !58, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!58 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !47)
!59 = !DISubprogram(name: "operator coroutine_handle", linkageName: "_ZNKSt16coroutine_handleIvEcvS0_Ev", scope: !47, file: !12, line: 11, type: !60, scopeLine: 11, flags: DIFlagPrototyped, spFlags: 0)
!60 = !DISubroutineType(types: !61)
!61 = !{!47, !57}
!62 = !{!63}
!63 = !DITemplateTypeParameter(name: "Promise", type: null, defaulted: true)
!64 = !DISubprogram(name: "await_resume", linkageName: "_ZN5Pause12await_resumeEv", scope: !38, file: !12, line: 18, type: !65, scopeLine: 18, flags: DIFlagPrototyped, spFlags: 0)
!65 = !DISubroutineType(types: !66)
!66 = !{null, !43}
!67 = !DISubprogram(name: "final_suspend", linkageName: "_ZN4Task12promise_type13final_suspendEv", scope: !11, file: !12, line: 26, type: !36, scopeLine: 26, flags: DIFlagPrototyped, spFlags: 0)
!68 = !DISubprogram(name: "yield_value", linkageName: "_ZN4Task12promise_type11yield_valueEi", scope: !11, file: !12, line: 27, type: !69, scopeLine: 27, flags: DIFlagPrototyped, spFlags: 0)
!69 = !DISubroutineType(types: !70)
!70 = !{!38, !34, !25}
!71 = !DISubprogram(name: "return_void", linkageName: "_ZN4Task12promise_type11return_voidEv", scope: !11, file: !12, line: 28, type: !72, scopeLine: 28, flags: DIFlagPrototyped, spFlags: 0)
!72 = !DISubroutineType(types: !73)
!73 = !{null, !34}
!74 = !DISubprogram(name: "unhandled_exception", linkageName: "_ZN4Task12promise_type19unhandled_exceptionEv", scope: !11, file: !12, line: 29, type: !72, scopeLine: 29, flags: DIFlagPrototyped, spFlags: 0)
!75 = !{!0}
!76 = !{i32 7, !"Dwarf Version", i32 5}
!77 = !{i32 2, !"Debug Info Version", i32 3}
!78 = !{i32 1, !"wchar_size", i32 4}
!79 = !{i32 8, !"PIC Level", i32 2}
!80 = !{i32 7, !"PIE Level", i32 2}
!81 = !{i32 7, !"uwtable", i32 2}
!82 = !{i32 7, !"frame-pointer", i32 2}
!83 = distinct !DISubprogram(name: "squares", linkageName: "_Z7squaresi", scope: !2, file: !2, line: 3, type: !84, scopeLine: 3, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, retainedNodes: !86)
!84 = !DISubroutineType(types: !85)
!85 = !{!13, !25}
!86 = !{}
!87 = !DILocalVariable(name: "count", arg: 1, scope: !83, file: !2, line: 3, type: !25)
!88 = !DILocation(line: 3, column: 18, scope: !83)
!89 = !DILocation(line: 3, column: 25, scope: !83)
!90 = !DILocation(line: 3, column: 6, scope: !83)
!91 = !DILocation(line: 5, column: 5, scope: !83)
!92 = !DILocation(line: 0, scope: !83)
!93 = !DILocalVariable(name: "__promise", scope: !83, type: !94, flags: DIFlagArtificial)
!94 = !DIDerivedType(tag: DW_TAG_typedef, name: "promise_type", scope: !95, file: !12, line: 5, baseType: !11)
!95 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "coroutine_traits<Task, int>", scope: !48, file: !12, line: 5, size: 8, flags: DIFlagTypePassByValue, elements: !86, templateParams: !96, identifier: "_ZTSSt16coroutine_traitsI4TaskJiEE")
!96 = !{!97, !98}
!97 = !DITemplateTypeParameter(name: "Result", type: !13)
!98 = !DITemplateValueParameter(tag: DW_TAG_GNU_template_parameter_pack, value: !99)
!99 = !{!100}
!100 = !DITemplateTypeParameter(type: !25)
!101 = !DILocation(line: 4, column: 8, scope: !102)
!102 = distinct !DILexicalBlock(scope: !103, file: !2, line: 4, column: 3)
!103 = distinct !DILexicalBlock(scope: !83, file: !2, line: 3, column: 25)
!104 = !DILocalVariable(name: "i", scope: !102, file: !2, line: 4, type: !25)
!105 = !DILocation(line: 4, column: 12, scope: !102)
!106 = !DILocation(line: 4, column: 19, scope: !107)
!107 = distinct !DILexicalBlock(scope: !102, file: !2, line: 4, column: 3)
!108 = !DILocation(line: 4, column: 24, scope: !107)
!109 = !DILocation(line: 4, column: 21, scope: !107)
!110 = !DILocation(line: 4, column: 3, scope: !102)
!111 = !DILocation(line: 5, column: 5, scope: !107)
!112 = !DILocation(line: 5, column: 14, scope: !107)
!113 = !DILocation(line: 5, column: 18, scope: !107)
!114 = !DILocation(line: 5, column: 16, scope: !107)
!115 = !DILocation(line: 4, column: 31, scope: !107)
!116 = !DILocation(line: 4, column: 3, scope: !107)
!117 = distinct !{!117, !110, !118, !119}
!118 = !DILocation(line: 5, column: 18, scope: !102)
!119 = !{!"llvm.loop.mustprogress"}
!120 = distinct !DISubprogram(name: "get_return_object", linkageName: "_ZN4Task12promise_type17get_return_objectEv", scope: !11, file: !12, line: 24, type: !32, scopeLine: 24, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !31, retainedNodes: !86)
!121 = !DILocalVariable(name: "this", arg: 1, scope: !120, type: !10, flags: DIFlagArtificial | DIFlagObjectPointer)
!122 = !DILocation(line: 0, scope: !120)
!123 = !DILocation(line: 24, column: 48, scope: !120)
!124 = !DILocation(line: 24, column: 49, scope: !120)
!125 = !DILocation(line: 24, column: 41, scope: !120)
!126 = distinct !DISubprogram(name: "initial_suspend", linkageName: "_ZN4Task12promise_type15initial_suspendEv", scope: !11, file: !12, line: 25, type: !36, scopeLine: 25, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !35, retainedNodes: !86)
!127 = !DILocalVariable(name: "this", arg: 1, scope: !126, type: !10, flags: DIFlagArtificial | DIFlagObjectPointer)
!128 = !DILocation(line: 0, scope: !126)
!129 = !DILocation(line: 25, column: 40, scope: !126)
!130 = distinct !DISubprogram(name: "await_ready", linkageName: "_ZN5Pause11await_readyEv", scope: !38, file: !12, line: 16, type: !41, scopeLine: 16, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !40, retainedNodes: !86)
!131 = !DILocalVariable(name: "this", arg: 1, scope: !130, type: !132, flags: DIFlagArtificial | DIFlagObjectPointer)
!132 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !38, size: 64)
!133 = !DILocation(line: 0, scope: !130)
!134 = !DILocation(line: 16, column: 33, scope: !130)
!135 = distinct !DISubprogram(linkageName: "_Z7squaresi.__await_suspend_wrapper__init", scope: !2, file: !2, type: !136, flags: DIFlagArtificial, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !8, retainedNodes: !86)
!136 = !DISubroutineType(types: !86)
!137 = !DILocalVariable(arg: 1, scope: !135, type: !16, flags: DIFlagArtificial)
!138 = !DILocation(line: 0, scope: !135)
!139 = !DILocalVariable(arg: 2, scope: !135, type: !16, flags: DIFlagArtificial)
!140 = !DILocation(line: 3, column: 6, scope: !135)
!141 = distinct !DISubprogram(name: "await_suspend", linkageName: "_ZN5Pause13await_suspendESt16coroutine_handleIvE", scope: !38, file: !12, line: 17, type: !45, scopeLine: 17, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !44, retainedNodes: !86)
!142 = !DILocalVariable(name: "this", arg: 1, scope: !141, type: !132, flags: DIFlagArtificial | DIFlagObjectPointer)
!143 = !DILocation(line: 0, scope: !141)
!144 = !DILocalVariable(arg: 2, scope: !141, file: !12, line: 17, type: !47)
!145 = !DILocation(line: 17, column: 45, scope: !141)
!146 = !DILocation(line: 17, column: 57, scope: !141)
!147 = distinct !DISubprogram(name: "from_address", linkageName: "_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv", scope: !148, file: !12, line: 9, type: !152, scopeLine: 9, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !151, retainedNodes: !86)
!148 = distinct !DICompositeType(tag: DW_TAG_structure_type, name: "coroutine_handle<Task::promise_type>", scope: !48, file: !12, line: 7, size: 64, flags: DIFlagTypePassByValue, elements: !149, templateParams: !162, identifier: "_ZTSSt16coroutine_handleIN4Task12promise_typeEE")
!149 = !{!150, !151, !154, !159}
!150 = !DIDerivedType(tag: DW_TAG_member, name: "frame", scope: !148, file: !12, line: 8, baseType: !16, size: 64)
!151 = !DISubprogram(name: "from_address", linkageName: "_ZNSt16coroutine_handleIN4Task12promise_typeEE12from_addressEPv", scope: !148, file: !12, line: 9, type: !152, scopeLine: 9, flags: DIFlagPrototyped | DIFlagStaticMember, spFlags: 0)
!152 = !DISubroutineType(types: !153)
!153 = !{!148, !16}
!154 = !DISubprogram(name: "address", linkageName: "_ZNKSt16coroutine_handleIN4Task12promise_typeEE7addressEv", scope: !148, file: !12, line: 10, type: !155, scopeLine: 10, flags: DIFlagPrototyped, spFlags: 0)
!155 = !DISubroutineType(types: !156)
!156 = !{!16, !157}
!157 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !158, size: 64, flags: DIFlagArtificial | DIFlagObjectPointer)
!158 = !DIDerivedType(tag: DW_TAG_const_type, baseType: !148)
!159 = !DISubprogram(name: "operator coroutine_handle", linkageName: "_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv", scope: !148, file: !12, line: 11, type: !160, scopeLine: 11, flags: DIFlagPrototyped, spFlags: 0)
!160 = !DISubroutineType(types: !161)
!161 = !{!47, !157}
!162 = !{!163}
!163 = !DITemplateTypeParameter(name: "Promise", type: !11)
!164 = !DILocalVariable(name: "frame", arg: 1, scope: !147, file: !12, line: 9, type: !16)
!165 = !DILocation(line: 9, column: 46, scope: !147)
!166 = !DILocation(line: 9, column: 71, scope: !147)
!167 = !DILocation(line: 9, column: 72, scope: !147)
!168 = !DILocation(line: 9, column: 64, scope: !147)
!169 = distinct !DISubprogram(name: "operator coroutine_handle", linkageName: "_ZNKSt16coroutine_handleIN4Task12promise_typeEEcvS_IvEEv", scope: !148, file: !12, line: 11, type: !160, scopeLine: 11, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !159, retainedNodes: !86)
!170 = !DILocalVariable(name: "this", arg: 1, scope: !169, type: !171, flags: DIFlagArtificial | DIFlagObjectPointer)
!171 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !158, size: 64)
!172 = !DILocation(line: 0, scope: !169)
!173 = !DILocation(line: 11, column: 57, scope: !169)
!174 = !DILocation(line: 11, column: 58, scope: !169)
!175 = !DILocation(line: 11, column: 50, scope: !169)
!176 = distinct !DISubprogram(name: "await_resume", linkageName: "_ZN5Pause12await_resumeEv", scope: !38, file: !12, line: 18, type: !65, scopeLine: 18, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !64, retainedNodes: !86)
!177 = !DILocalVariable(name: "this", arg: 1, scope: !176, type: !132, flags: DIFlagArtificial | DIFlagObjectPointer)
!178 = !DILocation(line: 0, scope: !176)
!179 = !DILocation(line: 18, column: 33, scope: !176)
!180 = distinct !DISubprogram(name: "yield_value", linkageName: "_ZN4Task12promise_type11yield_valueEi", scope: !11, file: !12, line: 27, type: !69, scopeLine: 27, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !68, retainedNodes: !86)
!181 = !DILocalVariable(name: "this", arg: 1, scope: !180, type: !10, flags: DIFlagArtificial | DIFlagObjectPointer)
!182 = !DILocation(line: 0, scope: !180)
!183 = !DILocalVariable(name: "next", arg: 2, scope: !180, file: !12, line: 27, type: !25)
!184 = !DILocation(line: 27, column: 27, scope: !180)
!185 = !DILocation(line: 27, column: 52, scope: !180)
!186 = !DILocation(line: 27, column: 44, scope: !180)
!187 = !DILocation(line: 27, column: 50, scope: !180)
!188 = !DILocation(line: 27, column: 58, scope: !180)
!189 = distinct !DISubprogram(linkageName: "_Z7squaresi.__await_suspend_wrapper__yield", scope: !2, file: !2, type: !136, flags: DIFlagArtificial, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !8, retainedNodes: !86)
!190 = !DILocalVariable(arg: 1, scope: !189, type: !16, flags: DIFlagArtificial)
!191 = !DILocation(line: 0, scope: !189)
!192 = !DILocalVariable(arg: 2, scope: !189, type: !16, flags: DIFlagArtificial)
!193 = !DILocation(line: 5, column: 5, scope: !189)
!194 = distinct !DISubprogram(name: "return_void", linkageName: "_ZN4Task12promise_type11return_voidEv", scope: !11, file: !12, line: 28, type: !72, scopeLine: 28, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !71, retainedNodes: !86)
!195 = !DILocalVariable(name: "this", arg: 1, scope: !194, type: !10, flags: DIFlagArtificial | DIFlagObjectPointer)
!196 = !DILocation(line: 0, scope: !194)
!197 = !DILocation(line: 28, column: 34, scope: !194)
!198 = distinct !DISubprogram(name: "final_suspend", linkageName: "_ZN4Task12promise_type13final_suspendEv", scope: !11, file: !12, line: 26, type: !36, scopeLine: 26, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !67, retainedNodes: !86)
!199 = !DILocalVariable(name: "this", arg: 1, scope: !198, type: !10, flags: DIFlagArtificial | DIFlagObjectPointer)
!200 = !DILocation(line: 0, scope: !198)
!201 = !DILocation(line: 26, column: 38, scope: !198)
!202 = distinct !DISubprogram(linkageName: "_Z7squaresi.__await_suspend_wrapper__final", scope: !2, file: !2, type: !136, flags: DIFlagArtificial, spFlags: DISPFlagLocalToUnit | DISPFlagDefinition, unit: !8, retainedNodes: !86)
!203 = !DILocalVariable(arg: 1, scope: !202, type: !16, flags: DIFlagArtificial)
!204 = !DILocation(line: 0, scope: !202)
!205 = !DILocalVariable(arg: 2, scope: !202, type: !16, flags: DIFlagArtificial)
!206 = !DILocation(line: 3, column: 6, scope: !202)
!207 = distinct !DISubprogram(name: "main", scope: !2, file: !2, line: 8, type: !208, scopeLine: 8, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, retainedNodes: !86)
!208 = !DISubroutineType(types: !209)
!209 = !{!25}
!210 = !DILocalVariable(name: "task", scope: !211, file: !2, line: 9, type: !13)
!211 = distinct !DILexicalBlock(scope: !207, file: !2, line: 9, column: 3)
!212 = !DILocation(line: 9, column: 13, scope: !211)
!213 = !DILocation(line: 9, column: 20, scope: !211)
!214 = !DILocation(line: 9, column: 8, scope: !211)
!215 = !DILocation(line: 9, column: 37, scope: !216)
!216 = distinct !DILexicalBlock(scope: !211, file: !2, line: 9, column: 3)
!217 = !DILocation(line: 9, column: 3, scope: !211)
!218 = !DILocation(line: 9, column: 3, scope: !216)
!219 = !DILocation(line: 11, column: 1, scope: !216)
!220 = !DILocation(line: 10, column: 25, scope: !216)
!221 = !DILocation(line: 10, column: 5, scope: !216)
!222 = distinct !{!222, !217, !223, !119}
!223 = !DILocation(line: 10, column: 32, scope: !211)
!224 = !DILocation(line: 11, column: 1, scope: !207)
!225 = distinct !DISubprogram(name: "step", linkageName: "_ZN4Task4stepEv", scope: !13, file: !12, line: 32, type: !18, scopeLine: 32, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !17, retainedNodes: !86)
!226 = !DILocalVariable(name: "this", arg: 1, scope: !225, type: !227, flags: DIFlagArtificial | DIFlagObjectPointer)
!227 = !DIDerivedType(tag: DW_TAG_pointer_type, baseType: !13, size: 64)
!228 = !DILocation(line: 0, scope: !225)
!229 = !DILocation(line: 32, column: 39, scope: !225)
!230 = !DILocation(line: 32, column: 17, scope: !225)
!231 = !DILocation(line: 32, column: 75, scope: !225)
!232 = !DILocation(line: 32, column: 55, scope: !225)
!233 = !DILocation(line: 32, column: 54, scope: !225)
!234 = !DILocation(line: 32, column: 47, scope: !225)
!235 = distinct !DISubprogram(name: "value", linkageName: "_ZN4Task5valueEv", scope: !13, file: !12, line: 33, type: !23, scopeLine: 33, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !22, retainedNodes: !86)
!236 = !DILocalVariable(name: "this", arg: 1, scope: !235, type: !227, flags: DIFlagArtificial | DIFlagObjectPointer)
!237 = !DILocation(line: 0, scope: !235)
!238 = !DILocation(line: 33, column: 75, scope: !235)
!239 = !DILocation(line: 33, column: 52, scope: !235)
!240 = !DILocation(line: 33, column: 114, scope: !235)
!241 = !DILocation(line: 33, column: 17, scope: !235)
!242 = distinct !DISubprogram(name: "~Task", linkageName: "_ZN4TaskD2Ev", scope: !13, file: !12, line: 34, type: !27, scopeLine: 34, flags: DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !8, declaration: !26, retainedNodes: !86)
!243 = !DILocalVariable(name: "this", arg: 1, scope: !242, type: !227, flags: DIFlagArtificial | DIFlagObjectPointer)
!244 = !DILocation(line: 0, scope: !242)
!245 = !DILocation(line: 34, column: 36, scope: !246)
!246 = distinct !DILexicalBlock(scope: !242, file: !12, line: 34, column: 11)
!247 = !DILocation(line: 34, column: 13, scope: !246)
!248 = !DILocation(line: 34, column: 44, scope: !242)
