/* What a compression library's driver provides to codec.c, which makes a workload of it. */
#ifndef BENCH_CODEC_H
#define BENCH_CODEC_H

#include <stddef.h>

struct codec_setting {
  int level;
  size_t bytes;
};

/* A fast level and a thorough one, each with the amount of text that it is to compress. */
extern const struct codec_setting codec_settings[2];

/* Both return the length of their output. */
size_t codec_compress(char *out, size_t room, char *in, size_t size, int level);
size_t codec_expand(char *out, size_t room, char *in, size_t size);

#endif
