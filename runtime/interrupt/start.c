#include "interrupt/start.h"

#include "arch.h"
#include "interrupt/fail.h"

enum { MOST_CALLBACKS = 4 };

static void (*callbacks[MOST_CALLBACKS])(void);
unsigned nudge_start_count;
void (*nudge_answer_summons)(void);

void nudge_on_thread_start(void (*start)(void)) {
  if (nudge_start_count == MOST_CALLBACKS)
    nudge_fail("too many thread-start callbacks");
  nudge_arch_init();
  callbacks[nudge_start_count++] = start;
  /* An earlier constructor may have run a probe, and been given a budget without end. */
  nudge_grant(0);
}

void nudge_start_thread(void) {
  nudge_self.started = true;
  for (unsigned i = 0; i < nudge_start_count; i++)
    callbacks[i]();
}
