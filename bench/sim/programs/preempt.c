/*
 * Figure 5: preempt WORKLOAD RUNS SOURCE QUANTUM_NS... For each quantum, and 0 for none, runs the
 * workload while it is preempted. Each preemption saves every register, switches to a scheduler's
 * stack and, as in the paper, switches back to the same thread.
 *
 * SOURCE is uipi, safepoints, polling (built with -DPOLL) or probes (built by nudge-cc).
 */
#include "common.h"
#include "workloads.h"

#include <pthread.h>
#include <x86intrin.h>

_Alignas(64) volatile int preempt_flag;
static _Alignas(64) volatile uint64_t period; /* Of the timer thread. */
static _Alignas(64) volatile uint64_t preemptions;
static void *thread_stack, *scheduler_stack;
static long route = -1;

__attribute__((naked, noinline)) static void switch_stack(void **from, void **to) {
  __asm__(".irp r, rbx, rbp, r12, r13, r14, r15; push %\\r; .endr;"
          "mov %rsp, (%rdi); mov (%rsi), %rsp;"
          ".irp r, r15, r14, r13, r12, rbp, rbx; pop %\\r; .endr; ret");
}

NUDGE_NO_PROBES static void schedule(void) {
  for (;;) {
    preemptions++;
    switch_stack(&scheduler_stack, &thread_stack);
  }
}

static void start_scheduler(void) {
  enum { WORDS = 512, SAVED = 6 };
  static _Alignas(16) void *stack[WORDS];
  stack[WORDS - 2] = (void *)schedule;
  scheduler_stack = &stack[WORDS - 2 - SAVED];
}

XUI_HANDLER static void preempt_by_hardware(struct xui_frame *frame, uint64_t vector) {
  (void)frame;
  (void)vector;
  switch_stack(&thread_stack, &scheduler_stack);
}

NUDGE_NO_PROBES static void preempt_by_probe(void *unused) {
  (void)unused;
  switch_stack(&thread_stack, &scheduler_stack);
}

void preempt_polled(void) {
  preempt_flag = 0;
  switch_stack(&thread_stack, &scheduler_stack);
}

static void *keep_time(void *unused) {
  for (uint64_t last = 0;;) {
    uint64_t now = __rdtsc();
    if (!period || now - last < period)
      continue;
    last = now - (now - last) % period;
    if (route >= 0)
      xui_senduipi(route);
    else
      preempt_flag = 1;
  }
  return unused;
}

static void set_up(const char *source) {
  if (is(source, "uipi") || is(source, "safepoints")) {
    long receiver = must(xui_register_handler(preempt_by_hardware));
    route = must(xui_register_sender(receiver, 0));
    must(xui_enable_timer(0));
    must(xui_safepoint_mode(is(source, "safepoints")));
    xui_stui();
  }
  pthread_t thread;
  if (is(source, "uipi") || is(source, "polling"))
    must(-pthread_create(&thread, NULL, keep_time, NULL));
}

static void set_quantum(const char *source, uint64_t ns) {
  static long id;
  period = ns * CYCLES_PER_US / 1000;
  if (is(source, "safepoints") && ns)
    xui_set_timer(period, XUI_PERIODIC);
  if (is(source, "probes") && ns) {
    nudge_cancel((int)id);
    id = must(nudge_every(ns, preempt_by_probe, NULL));
  }
}

int main(int argc, char **argv) {
  const struct workload *workload = warm_workload(argv[1]);
  start_scheduler();
  set_up(argv[3]);
  for (int i = 4; i < argc; i++) {
    set_quantum(argv[3], number(argv[i]));
    uint64_t start = xui_now();
    preemptions = 0;
    for (uint64_t runs = number(argv[2]); runs > 0; runs--)
      workload->run();
    uint64_t cycles = xui_now() - start;
    printf("{\"quantum_ns\": %s, \"cycles\": %lu, \"preemptions\": %lu}\n", argv[i], cycles,
           preemptions);
  }
}
