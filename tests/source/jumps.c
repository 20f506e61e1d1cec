// A signal's handler jumps out of checks, handlers and sleeps. No event and no source is lost.
// RUN: nudge-cc -O2 %s -o %t && %backends %t

#include "Inputs/sources.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

enum { EACH = 4, JUMPS = 1500, PATIENCE_S = 60 };

/* Events are numbered, and a handler catches up with all that were sent. */
static volatile uint32_t sent;
static volatile uint32_t seen[3][EACH];
static struct pair pipes[EACH];
static sigjmp_buf timed_out;
static nudge_port *port;

static void time_out(int number) {
  (void)number;
  siglongjmp(timed_out, 1);
}

static void catch_up(void *arg) {
  *(volatile uint32_t *)arg = sent;
}

static void catch_up_and_drain(void *arg, int ready) {
  EXPECT(ready == POLLIN);
  catch_up(arg);
  drain(pipes[(volatile uint32_t *)arg - seen[0]].near);
}

static bool all_seen(void) {
  for (int kind = 0; kind < 3; kind++)
    for (int i = 0; i < EACH; i++)
      if (seen[kind][i] != sent)
        return false;
  return true;
}

/* Probes start again only once the timer runs, so that it often ends in the events' delivery. */
NUDGE_NO_PROBES NOINLINE static void send_and_arm(int round) {
  sent = sent + 1;
  for (int i = 0; i < EACH; i++)
    EXPECT(write(pipes[i].far, "x", 1) == 1 && nudge_post(port, i) == 0);
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1 + (round % 40)}, NULL);
}

static void jump_once(int round) {
  if (sigsetjmp(timed_out, 1))
    return;
  send_and_arm(round);
  for (;;)
    if (round % 3)
      work(LONG_WORK);
    else
      nudge_wait(NUDGE_FOREVER);
}

int main(void) {
  int ids[3][EACH];
  port = own_port();
  for (int i = 0; i < EACH; i++) {
    pipes[i] = pipe_pair(O_NONBLOCK);
    ids[0][i] = nudge_on_fd(pipes[i].near, POLLIN, i, catch_up_and_drain, (void *)&seen[0][i]);
    ids[1][i] = nudge_on_ring(&sent, NULL, i, catch_up, (void *)&seen[1][i]);
    ids[2][i] = nudge_on_vector(i, i, catch_up, (void *)&seen[2][i]);
  }
  EXPECT(sigaction(SIGALRM, &(struct sigaction){.sa_handler = time_out}, NULL) == 0);
  for (int round = 0; round < JUMPS; round++) {
    jump_once(round);
    for (uint64_t begun = now_ns(); !all_seen();)
      EXPECT(now_ns() - begun < PATIENCE_S * 1000 * MS);
  }
  for (int kind = 0; kind < 3; kind++)
    for (int i = 0; i < EACH; i++)
      EXPECT(nudge_cancel(ids[kind][i]) == 0);
  return 0;
}
