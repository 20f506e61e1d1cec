#ifndef NUDGE_TESTS_CYCLES_H
#define NUDGE_TESTS_CYCLES_H

#include <stdbool.h>

/* A binary tree of calls this deep never ends by itself. */
enum { DEPTH = 64 };

extern volatile bool done;

unsigned near_tree(unsigned depth);
unsigned far_tree(unsigned depth);
void near_tail(void);
void far_tail(void);
void call_until(bool (*callback)(void));

#endif
