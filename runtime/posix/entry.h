#ifndef NUDGE_POSIX_ENTRY_H
#define NUDGE_POSIX_ENTRY_H

/* Marks a function of libc's. A program that defines the same name keeps its own. */
#define NUDGE_ENTRY __attribute__((visibility("default"), weak))

#endif
