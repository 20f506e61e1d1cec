; RUN: not opt -load-pass-plugin=%plugin -passes=nudge -disable-output %s 2>&1 | FileCheck %s
; CHECK: nudge supports 64-bit Linux on x86-64, aarch64 and riscv64, not the target 'i686-unknown-linux-gnu'

target triple = "i686-unknown-linux-gnu"

define void @f() {
  ret void
}
