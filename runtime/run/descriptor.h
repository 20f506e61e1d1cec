/* What a task needs to know of a descriptor before it waits. */
#ifndef NUDGE_RUN_DESCRIPTOR_H
#define NUDGE_RUN_DESCRIPTOR_H

#include <stdatomic.h>
#include <stdbool.h>

/* Set once the program has raised SO_RCVLOWAT, which a receive that must not block ignores. */
extern _Atomic bool nudge_has_low_water_marks;

/* Set once it has made a signalfd, which shows the signals of the kernel thread that looks. */
extern _Atomic bool nudge_has_signalfd;

/* False for one that is non-blocking or not open. */
bool nudge_descriptor_blocks(int fd);

#endif
