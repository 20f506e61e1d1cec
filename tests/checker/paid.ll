; A loop without probes passes only if each way into it has paid for the distance to its limit.
;
; RUN: %check-probes %s
; DEFINE: %{rejected} = %s | not %check-probes - 2>&1 | FileCheck %s
;
; The first way in pays for too little, for another distance, or does not test the budget.
; RUN: sed 's/price = mul i64 \(.*\), 4/price = udiv i64 \1, 4/' %{rejected}
; RUN: sed 's/price = mul i64 .count/price = mul i64 %%other/' %{rejected}
; RUN: sed 's/label .refund, label .start/label %%start, label %%refund/' %{rejected}
;
; The second overdraws the budget, sets the limit beyond what it pays for, or loses its place.
; RUN: sed 's/covered = udiv i64 \(.*\), 4/covered = udiv i64 \1, 2/' %{rejected}
; RUN: sed 's/stop = add i64 .position, .repeats/stop = add i64 %%position, %%wanted/' %{rejected}
; RUN: sed 's/following = add i64 .limit, 1/following = add i64 %%limit, 1000/' %{rejected}
;
; CHECK: @f: the cycle through {{.*}} has no probe, no payment and no bound
;
; RUN: sed 's/back = sub i64 0,/back = sub i64 -1,/' %s | not %check-probes - 2>&1 \
; RUN:   | FileCheck %s -check-prefix=RAISED
; RAISED: @f: it can lose a charge, or raise the budget

@__nudge_v1_thread = external thread_local global i64

define void @f(i64 %count, i64 %other) {
entry:
  %price = mul i64 %count, 4
  %budget = load volatile i64, ptr @__nudge_v1_thread
  %paid = sub i64 %budget, %price
  store volatile i64 %paid, ptr @__nudge_v1_thread
  %short = icmp slt i64 %paid, 0
  br i1 %short, label %refund, label %start
refund:
  %back = sub i64 0, %price
  %overdrawn = load volatile i64, ptr @__nudge_v1_thread
  %refunded = sub i64 %overdrawn, %back
  store volatile i64 %refunded, ptr @__nudge_v1_thread
  br label %cut
start:
  %first = phi i64 [ 0, %entry ], [ %resumed, %refilled ]
  %limit = phi i64 [ %count, %entry ], [ %stop, %refilled ]
  br label %loop
loop:
  %i = phi i64 [ %first, %start ], [ %next, %loop ]
  %next = add i64 %i, 1
  %reached = icmp eq i64 %next, %limit
  br i1 %reached, label %end, label %loop
end:
  %following = add i64 %limit, 1
  %done = icmp eq i64 %limit, %count
  br i1 %done, label %exit, label %cut
cut:
  %resumed = phi i64 [ 0, %refund ], [ %next, %end ]
  %position = phi i64 [ 1, %refund ], [ %following, %end ]
  %before = load volatile i64, ptr @__nudge_v1_thread
  %spent = icmp slt i64 %before, 0
  br i1 %spent, label %slow, label %refilled
slow:
  call void asm sideeffect "call __nudge_v1_probe_sse", ""()
  br label %refilled
refilled:
  %left = load volatile i64, ptr @__nudge_v1_thread
  %wanted = sub i64 %count, %position
  %covered = udiv i64 %left, 4
  %repeats = call i64 @llvm.umin.i64(i64 %wanted, i64 %covered)
  %trips = add i64 %repeats, 1
  %charge = mul i64 %trips, 4
  %charged = sub i64 %left, %charge
  store volatile i64 %charged, ptr @__nudge_v1_thread
  %stop = add i64 %position, %repeats
  br label %start
exit:
  ret void
}
