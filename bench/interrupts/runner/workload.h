/* What each benchmark program provides to the runner, and the helpers that it may use. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Makes the input. Called once, and not timed. */
void workload_setup(void);
/* The timed work, of 20 to 50 ms. Each call does the same work and gives the same result. */
void workload_run(void);
/* Sums up the result of the latest run. Not timed. */
uint64_t workload_checksum(void);

/* Ends the program, naming the step that went wrong. */
__attribute__((noreturn)) void fail(const char *step);

static inline void require(bool ok, const char *step) {
  if (!ok)
    fail(step);
}

/* Zeroed memory, which is never null. */
void *allocate(size_t count, size_t size);
/* Gives its argument back where the compiler cannot see it, as if it were read from a file. */
int parameter(int value);
uint64_t hash_bytes(const void *data, size_t size);

/* One sequence of random numbers, the same in every process. */
uint32_t random_below(uint32_t limit);
double *random_doubles(size_t count);
/* Words of a made-up language, a few of them common and most of them rare. */
const char *random_word(void);
/* Exactly `size` bytes of prose and server logs, and a terminator. */
char *random_text(size_t size);

#ifdef __cplusplus
}
#endif

#endif
