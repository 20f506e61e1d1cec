// Rust in tasks: preempted in a panic and with a RefCell borrowed, and waiting in its own locks.
//
// REQUIRES: cargo
// RUN: rustc --edition 2021 --crate-type staticlib %S/Inputs/task.rs -o %t.a
// RUN: nudge-cc -O2 %s %t.a -Wl,--gc-sections,--strip-debug -o %t && %schedules %t

#include "Inputs/move.h"

void keep_in_rust(uint64_t id, uint64_t tasks, void (*meanwhile)(int));

static void keep(void *unused) {
  (void)unused;
  keep_in_rust(nudge_task_id(nudge_current()), MOVERS, be_preempted);
}

int main(void) {
  run(run_movers, keep);
}
