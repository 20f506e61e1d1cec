/* Seeded input, and the other helpers of workload.h. */
#include "workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { VOCABULARY = 8192, WORD_BYTES = 16, LINE_BYTES = 512 };

void fail(const char *step) {
  fprintf(stderr, "the workload failed: %s\n", step);
  abort();
}

void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  require(memory != NULL, "calloc");
  return memory;
}

int parameter(int value) {
  return value;
}

/* FNV-1a. */
uint64_t hash_bytes(const void *data, size_t size) {
  const unsigned char *bytes = data;
  uint64_t hash = 0xcbf29ce484222325;
  for (size_t i = 0; i < size; i++)
    hash = (hash ^ bytes[i]) * 0x100000001b3;
  return hash;
}

/* The high half of Knuth's 64-bit linear congruential generator. */
uint32_t random_below(uint32_t limit) {
  static uint64_t state = 1;
  state = state * 6364136223846793005 + 1442695040888963407;
  return (uint32_t)(((state >> 32) * limit) >> 32);
}

static double random_fraction(void) {
  return random_below(UINT32_MAX) / (double)UINT32_MAX;
}

double *random_doubles(size_t count) {
  double *values = allocate(count, sizeof *values);
  for (size_t i = 0; i < count; i++)
    values[i] = random_fraction();
  return values;
}

const char *random_word(void) {
  static const char consonants[] = "ttnnsshrrdlcmwfgpbvk";
  static const char vowels[] = "eeeaaooiiu";
  static char words[VOCABULARY][WORD_BYTES];
  /* A rank with a uniform logarithm follows Zipf's law. Common words are short. */
  uint32_t rank = (uint32_t)pow(VOCABULARY, random_fraction());
  char *word = words[rank - 1];
  if (word[0] == '\0') {
    uint32_t length = 2 + random_below(3) + (uint32_t)log2(rank) / 2;
    for (uint32_t i = 0; i < length; i++) {
      const char *letter = (i + rank) % 2 ? &vowels[random_below(sizeof vowels - 1)]
                                          : &consonants[random_below(sizeof consonants - 1)];
      word[i] = *letter;
    }
  }
  return word;
}

static int write_sentence(char *line) {
  int used = 0;
  for (uint32_t words = 3 + random_below(15); words > 0; words--)
    used += sprintf(line + used, random_below(9) ? "%s " : "%s, ", random_word());
  line[0] += 'A' - 'a';
  return used + sprintf(line + used, "%s.\n", random_word());
}

static int write_log_entry(char *line, size_t second) {
  return sprintf(line, "10.0.%u.%u [%02zu:%02zu:%02zu] \"GET /%s/%s.html HTTP/1.1\" %d %u\n",
                 random_below(4), random_below(256), second / 3600 % 24, second / 60 % 60,
                 second % 60, random_word(), random_word(), random_below(10) ? 200 : 404,
                 random_below(50000));
}

char *random_text(size_t size) {
  char *text = allocate(size + LINE_BYTES, 1);
  for (size_t used = 0; used < size;) {
    bool log = used / 8192 % 3 == 2;
    used += log ? write_log_entry(text + used, used / 256) : write_sentence(text + used);
  }
  text[size] = '\0';
  return text;
}
