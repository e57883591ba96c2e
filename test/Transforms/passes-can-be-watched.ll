; LLVM's flags for watching passes print on standard error, in its formats, and change no result.
; RUN: opt -S -O2 %s > %t.plain
; RUN: opt -S -O2 %s -print-before-all -print-after-all -print-changed -time-passes -stats \
; RUN:   -opt-bisect-limit=-1 2> %t.log | diff %t.plain -

; DEFINE: %{watch} = opt -disable-output -passes='dce,cgscc(inline),globaldce' %s
; RUN: %{watch} -print-before=dce -print-after=inline,globaldce -filter-print-funcs=f 2>&1 \
; RUN:   | FileCheck %s --check-prefix=AROUND --implicit-check-not='IR Dump' --implicit-check-not=%dead
; AROUND:      ; *** IR Dump Before DCEPass on f ***
; AROUND-NEXT: define i32 @f(i32 %x) {
; AROUND-NEXT:   call i32 @g
; AROUND:      ; *** IR Dump After InlinerPass on (f) ***
; AROUND-NEXT: define i32 @f(i32 %x) {
; AROUND-NEXT:   ret i32 %x
; AROUND:      ; *** IR Dump After GlobalDCEPass on [module] ***

; RUN: %{watch} -print-after=dce -print-module-scope -filter-print-funcs=f 2>&1 \
; RUN:   | FileCheck %s --check-prefix=SCOPE
; SCOPE:      ; *** IR Dump After DCEPass on f ***
; SCOPE-NEXT: ; ModuleID
; SCOPE:      define internal i32 @g

; RUN: %{watch} -print-changed 2>&1 | FileCheck %s --check-prefix=CHANGED
; CHANGED: *** IR Dump At Start ***
; CHANGED: *** IR Dump After DCEPass on g ***
; CHANGED: *** IR Dump After DCEPass on f omitted because no change ***
; RUN: %{watch} -print-changed=diff-quiet 2>&1 \
; RUN:   | FileCheck %s --check-prefix=DIFF --implicit-check-not=omitted
; DIFF: - %dead = add

; RUN: opt -S -passes='dce,cgscc(inline),globaldce' %s -opt-bisect-limit=3 2>&1 | FileCheck %s --check-prefix=BISECT
; BISECT:      BISECT: running pass (3) inline on (g)
; BISECT-NEXT: BISECT: NOT running pass (4) inline on (f)
; BISECT-NEXT: BISECT: NOT running pass (5) globaldce on [module]
; BISECT:      call i32 @g
; RUN: opt -disable-output -passes='always-inline,coro-early,coro-split,coro-cleanup' %s \
; RUN:   -opt-bisect-limit=0 2>&1 | count 0

; RUN: %{watch} -time-passes -stats 2>&1 | FileCheck %s --check-prefix=TABLES
; TABLES: Pass execution timing report
; TABLES: %) 2 InlinerPass (inline)
; TABLES: 1 dce - Number of instructions deleted

; RUN: opt -passes='inline,dce,sroa<modify-cfg>,globaldce,coro-split' -print-pipeline-passes \
; RUN:   | FileCheck %s --check-prefix=PIPELINE --match-full-lines
; PIPELINE: cgscc(inline,function(dce,sroa<modify-cfg>)),globaldce,cgscc(coro-split)
; RUN: opt -print-passes | FileCheck %s --check-prefix=LIST
; LIST: default<Oz>
; LIST: CGSCC passes:
; LIST: coro-split<

; RUN: not %{watch} -print-after=dec 2>&1 | FileCheck %s --check-prefix=TYPO
; TYPO: error: unknown pass name 'dec'

define internal i32 @g(i32 %x) {
  %dead = add i32 %x, 1
  ret i32 %x
}

define i32 @f(i32 %x) {
  %y = call i32 @g(i32 %x)
  ret i32 %y
}
