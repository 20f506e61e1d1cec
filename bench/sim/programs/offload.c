/*
 * Figure 9: offload MODE CYCLES REQUESTS NOISE_CYCLES... Keeps one request at an accelerator, and
 * makes the next as soon as it sees that one complete.
 *
 * MODE is spinning, periodic, xui or probes. The simulated kernel has no signals, so `periodic`
 * stands in for setitimer with the hardware timer, and burns a signal's time in the kernel.
 */
#include "common.h"
#include "idle.h"

enum { MOST_NOISES = 8, PROBE_PERIOD_NS = 1000 };
enum { SIGNAL_CYCLES = 14 * CYCLES_PER_US / 10 }; /* Section 2: the kernel's part of a signal. */

static struct xui_queue queues[MOST_NOISES];
static struct xui_queue *volatile queue = queues;
static volatile uint64_t completed, total_latency;
static uint64_t requests;

static void check(void *unused) {
  (void)unused;
  if (queue->device == completed)
    return;
  total_latency += xui_now() - queue->slots[completed % XUI_QUEUE_SLOTS].cycle;
  if (++completed < requests)
    queue->program++;
}

XUI_HANDLER static void on_completion(struct xui_frame *frame, uint64_t vector) {
  (void)frame;
  (void)vector;
  check(NULL);
}

XUI_HANDLER static void on_signal(struct xui_frame *frame, uint64_t vector) {
  (void)frame;
  (void)vector;
  count_down(SIGNAL_CYCLES / 2);
  check(NULL);
  count_down(SIGNAL_CYCLES / 2);
}

static void run(const char *mode, uint64_t cycles, const char *noise, double chunk_cycles) {
  long device = must(xui_open_accelerator(queue, cycles, number(noise)));
  if (is(mode, "xui"))
    must(xui_forward(device, 0));
  /* The period that suits requests without noise: the poll comes just after each is complete. */
  if (is(mode, "periodic")) {
    xui_set_timer(cycles + CYCLES_PER_US / 4, XUI_PERIODIC);
    count_down(SIGNAL_CYCLES / 2);
  }
  queue->program++;
  double free_share = 0;
  if (is(mode, "spinning"))
    while (completed < requests)
      check(NULL);
  else
    free_share = work_until(&completed, requests, xui_now(), chunk_cycles);
  if (is(mode, "periodic"))
    xui_clear_timer();
  printf("{\"noise\": %s, \"free\": %.4f, \"latency\": %.1f}\n", noise, free_share,
         (double)total_latency / (double)requests);
}

int main(int argc, char **argv) {
  const char *mode = argv[1];
  requests = number(argv[3]);
  double chunk_cycles = time_other_work();
  if (is(mode, "xui") || is(mode, "periodic")) {
    must(xui_register_handler(is(mode, "xui") ? on_completion : on_signal));
    must(xui_enable_timer(0));
    xui_stui();
  } else if (is(mode, "probes")) {
    must(nudge_every(PROBE_PERIOD_NS, check, NULL));
  }
  for (int i = 4; i < argc && i < 4 + MOST_NOISES; i++) {
    nudge_disable(0);
    queue = &queues[i - 4];
    completed = total_latency = 0;
    nudge_enable(0);
    run(mode, number(argv[2]), argv[i], chunk_cycles);
  }
}
