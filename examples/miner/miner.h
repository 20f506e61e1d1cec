/* A program that only computes: it searches for the least double SHA-256 of a counter. */
#ifndef MINER_H
#define MINER_H

#include <stdbool.h>
#include <stdint.h>

/*
 * Prints "ready", and hashes until SIGINT or SIGTERM. It then prints a line of JSON, with the
 * number of hashes, the time, and the best counter with its hash.
 */
void miner_run(void);

/* These two may be called from a handler, or from another thread. */
uint64_t miner_hashes(void);
bool miner_is_stopping(void);

#endif
