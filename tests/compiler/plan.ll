; The plan can be printed without changing the IR. Charges follow the work.
; RUN: opt -load-pass-plugin=%plugin -passes='print<nudge>' -disable-output %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

declare void @unknown()

; CHECK-LABEL: leaf: callers pay 3
; CHECK-NOT: probe
define internal i32 @leaf(i32 %x) {
entry:
  %a = add i32 %x, 1
  %b = xor i32 %a, %x
  ret i32 %b
}

; The caller's probe pays for the leaf, twice: 2 * (8 + 3) + 1.
; CHECK-LABEL: caller: callers pay 0
; CHECK-NEXT: entry: probe at the entry{{.*}} charge 23
define i32 @caller(i32 %x) {
entry:
  %a = call i32 @leaf(i32 %x)
  %b = call i32 @leaf(i32 %a)
  ret i32 %b
}

; A method cannot be a library's callback, so only the path that calls out is probed.
; CHECK-LABEL: _ZN5Stack4pushEv:
; CHECK-NEXT: grow: probe before calls that may come back
; CHECK-NOT: probe
define void @_ZN5Stack4pushEv(ptr dereferenceable(8) %this, i1 %full) {
entry:
  br i1 %full, label %grow, label %done
grow:
  call void @unknown()
  br label %done
done:
  ret void
}

; CHECK-LABEL: irreducible:
; CHECK-NEXT: {{left|right}}: probe in a cycle that has several entries
; CHECK-NOT: probe
define internal void @irreducible(i1 %side, ptr %p) {
entry:
  br i1 %side, label %left, label %right
left:
  store volatile i8 0, ptr %p
  br label %right
right:
  store volatile i8 1, ptr %p
  br label %left
}

; CHECK-LABEL: interpreter:
; CHECK-NEXT: probe in each of 2 operations
; CHECK-NOT: probe
define internal void @interpreter(ptr %code) {
entry:
  br label %dispatch
dispatch:
  %target = load volatile ptr, ptr %code
  indirectbr ptr %target, [label %one, label %two]
one:
  store volatile i8 1, ptr %code
  br label %dispatch
two:
  store volatile i8 2, ptr %code
  br label %dispatch
}
