; The unwinder runs the callee's cleanups only if it finds a handler, and one of them may end the
; program. So a handler stays, even if it only resumes or cannot be reached.
; RUN: opt -S -passes=simplifycfg %s | FileCheck %s
; CHECK-COUNT-2: invoke void @work()

declare void @work()

define void @f() personality ptr @work {
  invoke void @work() to label %next unwind label %resumes
next:
  invoke void @work() to label %out unwind label %never
out:
  ret void
resumes:
  %exception = landingpad { ptr, i32 } catch ptr null
  resume { ptr, i32 } %exception
never:
  landingpad { ptr, i32 } catch ptr null
  unreachable
}
