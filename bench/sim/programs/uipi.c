/* Table 2: one thread sends user interrupts to another, which spins. */
#include "common.h"

#include <pthread.h>
#include <x86intrin.h>

enum { ROUNDS = 100, WARM_ROUNDS = 5, SETTLE_CYCLES = 1000 };

static _Alignas(64) volatile long receiver = -1;
static _Alignas(64) volatile uint64_t answers;

XUI_HANDLER static void answer(struct xui_frame *frame, uint64_t vector) {
  (void)frame;
  (void)vector;
  answers++;
}

/* As in section 3.5, the receiver reads the clock in a loop. */
static void *receive(void *unused) {
  receiver = must(xui_register_handler(answer));
  xui_stui();
  for (;;)
    __rdtsc();
  return unused;
}

/* Until the sender sees what the handler has stored. */
static double end_to_end(long route) {
  uint64_t total = 0;
  for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
    if (round == 0) {
      total = 0;
      xui_measure_begin();
    }
    count_down(SETTLE_CYCLES);
    uint64_t before = answers;
    uint64_t start = xui_now();
    xui_senduipi(route);
    while (answers == before)
      ;
    total += xui_now() - start;
  }
  xui_measure_end();
  return (double)total / ROUNDS;
}

#define CYCLES_OF(statement)                                                                       \
  ({                                                                                               \
    uint64_t start = xui_now();                                                                    \
    for (int round = 0; round < 10 * ROUNDS; round++)                                              \
      (statement);                                                                                 \
    (double)(xui_now() - start) / (10 * ROUNDS);                                                   \
  })

int main(void) {
  pthread_t thread;
  must(-pthread_create(&thread, NULL, receive, NULL));
  while (receiver < 0)
    ;
  long route = must(xui_register_sender(receiver, 0));
  must(xui_register_handler(answer));
  double whole = end_to_end(route);
  double send = CYCLES_OF(xui_senduipi(route));
  double clui = CYCLES_OF(xui_clui());
  double stui = CYCLES_OF(xui_stui());
  printf("{\"end_to_end\": %.1f, \"senduipi\": %.1f, \"clui\": %.1f, \"stui\": %.1f}\n", whole,
         send, clui, stui);
}
