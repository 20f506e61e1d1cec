/* This file knows nothing of nudge or of networks. Its loop makes no system call. */
#include "miner.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

enum { WORDS = 8, BLOCK_WORDS = 16, ROUNDS = 64 };

struct digest {
  uint32_t words[WORDS];
};

static struct digest initial;
static uint32_t round_keys[ROUNDS];
static _Atomic uint64_t hashes;
static atomic_bool stopping;

static uint32_t fraction_bits(double root) {
  return (uint32_t)ldexp(root - floor(root), 32);
}

/* SHA-256 takes its constants from the square and cube roots of the first primes. */
static void make_constants(void) {
  for (int number = 2, found = 0; found < ROUNDS; number++) {
    int divisor = 2;
    while (number % divisor)
      divisor++;
    if (divisor < number)
      continue;
    if (found < WORDS)
      initial.words[found] = fraction_bits(sqrt(number));
    round_keys[found++] = fraction_bits(cbrt(number));
  }
}

static uint32_t rotate(uint32_t word, int bits) {
  return word >> bits | word << (32 - bits);
}

/* The message is at most 13 words, so that it fits in one block with its padding. */
static struct digest sha256(const uint32_t *message, uint32_t count) {
  uint32_t w[ROUNDS] = {0};
  memcpy(w, message, count * sizeof *w);
  w[count] = UINT32_C(1) << 31;
  w[BLOCK_WORDS - 1] = count * 32;
  for (int i = BLOCK_WORDS; i < ROUNDS; i++) {
    uint32_t far = w[i - 15], near = w[i - 2];
    w[i] = w[i - 16] + (rotate(far, 7) ^ rotate(far, 18) ^ far >> 3) + w[i - 7] +
           (rotate(near, 17) ^ rotate(near, 19) ^ near >> 10);
  }

  const uint32_t *s = initial.words;
  uint32_t a = s[0], b = s[1], c = s[2], d = s[3], e = s[4], f = s[5], g = s[6], h = s[7];
  for (int i = 0; i < ROUNDS; i++) {
    uint32_t choice = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                      round_keys[i] + w[i];
    uint32_t majority =
        (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    h = g, g = f, f = e, e = d + choice;
    d = c, c = b, b = a, a = choice + majority;
  }
  return (struct digest){
      {s[0] + a, s[1] + b, s[2] + c, s[3] + d, s[4] + e, s[5] + f, s[6] + g, s[7] + h}};
}

static struct digest hash_counter(uint64_t counter) {
  struct digest inner = sha256((uint32_t[]){counter >> 32, counter}, 2);
  return sha256(inner.words, WORDS);
}

static uint64_t rank(struct digest digest) {
  return (uint64_t)digest.words[0] << 32 | digest.words[1];
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void stop(int signal) {
  (void)signal;
  stopping = true;
}

void miner_run(void) {
  make_constants();
  signal(SIGINT, stop);
  signal(SIGTERM, stop);
  puts("ready");
  fflush(stdout);

  double start = seconds();
  uint64_t counter = 0, best = 0, least = UINT64_MAX;
  do {
    uint64_t hash = rank(hash_counter(counter));
    if (hash < least)
      least = hash, best = counter;
    atomic_store_explicit(&hashes, ++counter, memory_order_relaxed);
  } while (!miner_is_stopping());
  printf("{\"hashes\": %" PRIu64 ", \"seconds\": %.6f, \"best\": %" PRIu64
         ", \"hash\": \"%016" PRIx64 "\"}\n",
         counter, seconds() - start, best, least);
  fflush(stdout);
}

uint64_t miner_hashes(void) {
  return atomic_load_explicit(&hashes, memory_order_relaxed);
}

bool miner_is_stopping(void) {
  return atomic_load_explicit(&stopping, memory_order_relaxed);
}
