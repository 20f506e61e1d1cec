; The budget may stay in a register, so long as no charge is lost on the way to memory.
;
; RUN: %check-probes %s
; DEFINE: %{rejected} = %s | not %check-probes - 2>&1 | FileCheck %s
; RUN: sed '/; at the exit$/d' %{rejected}
; RUN: sed '/; for the stub$/d' %{rejected}
; RUN: sed 's/\[ .granted, .slow \]/[ %%left, %%slow ]/' %{rejected}
; RUN: sed 's/\[ .left, .probe \]/[ %%first, %%probe ]/' %{rejected}
;
; CHECK: @f: it can lose a charge

@__nudge_v1_thread = external thread_local global i64

define void @f(ptr %flag) {
entry:
  %first = load volatile i64, ptr @__nudge_v1_thread
  br label %loop
loop:
  %budget = phi i64 [ %first, %entry ], [ %next, %latch ]
  %set = load volatile i1, ptr %flag
  br i1 %set, label %exit, label %probe
probe:
  %left = sub i64 %budget, 5
  %spent = icmp slt i64 %left, 0
  br i1 %spent, label %slow, label %latch
slow:
  store volatile i64 %left, ptr @__nudge_v1_thread ; for the stub
  call void asm sideeffect "call __nudge_v1_probe_sse", ""()
  %granted = load volatile i64, ptr @__nudge_v1_thread
  br label %latch
latch:
  %next = phi i64 [ %left, %probe ], [ %granted, %slow ]
  br label %loop
exit:
  store volatile i64 %budget, ptr @__nudge_v1_thread ; at the exit
  ret void
}
