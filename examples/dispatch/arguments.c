#include "arguments.h"

#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void arguments_expect(int argc, char **argv, int count, const char *usage) {
  if (argc == count + 1)
    return;
  bool is_help = argc == 2 && strcmp(argv[1], "--help") == 0;
  fprintf(is_help ? stdout : stderr, "usage: %s %s\n", argv[0], usage);
  exit(is_help ? 0 : 2);
}

unsigned arguments_number(const char *name, const char *text, unsigned least, unsigned most) {
  char *end;
  long long number = strtoll(text, &end, 10);
  if (end == text || *end || number < least || number > most)
    errx(2, "%s is a number from %u to %u, not '%s'", name, least, most, text);
  return number;
}
