/* NUDGE_STRESS=1: every probe interrupts, so that rare interleavings become common. */
#ifndef NUDGE_INTERRUPT_STRESS_H
#define NUDGE_INTERRUPT_STRESS_H

#include <stdbool.h>

extern bool nudge_stress;

#endif
