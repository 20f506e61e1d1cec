; Cycles and long paths without probes, within a function and through calls. Functions whose names
; start with "good" have none.
;
; RUN: not %check-probes %s 2>&1 | FileCheck %s --implicit-check-not=@

@__nudge_v1_thread = external thread_local global i64

declare void @outside()
declare i32 @_setjmp(ptr) returns_twice

; CHECK-DAG: @stale_budget: it can lose a charge, or raise the budget
define internal void @stale_budget() {
entry:
  %budget = load volatile i64, ptr @__nudge_v1_thread
  br label %loop
loop:
  %left = sub i64 %budget, 5
  store volatile i64 %left, ptr @__nudge_v1_thread
  %spent = icmp slt i64 %left, 0
  br i1 %spent, label %slow, label %loop
slow:
  call void asm sideeffect "call __nudge_v1_probe_sse", ""()
  br label %loop
}

define internal void @good_probe() {
  %budget = load volatile i64, ptr @__nudge_v1_thread
  %left = sub i64 %budget, 5
  store volatile i64 %left, ptr @__nudge_v1_thread
  %spent = icmp slt i64 %left, 0
  br i1 %spent, label %slow, label %done
slow:
  call void asm sideeffect "call __nudge_v1_probe_sse", ""()
  br label %done
done:
  ret void
}

define internal void @good_loop_around_probed_callee() {
  br label %loop
loop:
  call void @good_probe()
  br label %loop
}

; CHECK-DAG: @probe_on_one_side: the cycle through loop has no probe
define internal void @probe_on_one_side(i1 %side) {
  br label %loop
loop:
  br i1 %side, label %probed, label %latch
probed:
  call void @good_probe()
  br label %latch
latch:
  br label %loop
}

; CHECK-DAG: @irreducible: the cycle through {{left|right}} has no probe
define internal void @irreducible(i1 %side) {
  br i1 %side, label %left, label %right
left:
  br label %right
right:
  br label %left
}

; CHECK-DAG: @longjmp_loop: the cycle through {{.*}} has no probe
define internal void @longjmp_loop(ptr %target) {
  call i32 @_setjmp(ptr %target)
  call void @outside()
  ret void
}

define internal void @good_thousand_trips() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 1000
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-DAG: @nest: a path of 3{{[0-9][0-9][0-9][0-9]}} instructions has no probe
define internal void @nest() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @good_thousand_trips()
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 10
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define internal void @good_ends() {
  call void @good_thousand_trips()
  call void @good_thousand_trips()
  call void @good_thousand_trips()
  call void @good_thousand_trips()
  call void @good_probe()
  call void @good_thousand_trips()
  call void @good_thousand_trips()
  call void @good_thousand_trips()
  ret void
}

; The path runs from the first callee's probe to the second's.
; CHECK-DAG: @ends_meet: a path of 21{{[0-9][0-9][0-9]}} instructions has no probe
define internal void @ends_meet() {
  call void @good_ends()
  call void @good_ends()
  ret void
}

; CHECK-DAG: @{{ping|pong}}: it can recur without a probe
define internal void @ping() {
  call void @pong()
  call void @good_probe()
  ret void
}

define internal void @pong() {
  musttail call void @ping()
  ret void
}

define void @good_recursion() {
  call void @good_probe()
  call void @good_recursion()
  call void @outside()
  ret void
}

; CHECK-DAG: @visible: it can recur through another module without a probe
define void @visible() {
  call void @good_local_caller()
  ret void
}

define internal void @good_local_caller() {
  call void @outside()
  ret void
}

@table = global ptr @callback

; CHECK-DAG: @callback: its address is taken, and it can return without a probe
define internal void @callback() {
  ret void
}

define void @good_exempt() "nudge-no-probes" {
  br label %loop
loop:
  br label %loop
}
