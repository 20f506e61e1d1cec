/* Finds every match of several regular expressions in a text, without the JIT. */
#include "workload.h"

#include <pcre2.h>

enum { TEXT_BYTES = 330000 };

static const char *const patterns[] = {
    "\\b(?:\\d{1,3}\\.){3}\\d{1,3}\\b",
    "\"(GET|POST) (/[^ ]*) HTTP/1\\.[01]\" 404",
    "(?i)\\b(\\w+)\\s+\\1\\b",
    "[a-z]+(?:ten|son|rat)\\b",
    "(?m)^[A-Z].{20,60}?,",
};
static PCRE2_SPTR text;
static uint64_t checksum;

static void find_all(const char *pattern) {
  int error = 0;
  size_t offset = 0;
  pcre2_code *code =
      pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &error, &offset, NULL);
  require(code != NULL, pattern);
  pcre2_match_data *match = pcre2_match_data_create_from_pattern(code, NULL);
  require(match != NULL, "pcre2_match_data_create_from_pattern");
  for (offset = 0;; offset = pcre2_get_ovector_pointer(match)[1]) {
    int status = pcre2_match(code, text, TEXT_BYTES, offset, 0, match, NULL);
    if (status == PCRE2_ERROR_NOMATCH)
      break;
    require(status > 0, pattern);
    checksum = checksum * 31 + pcre2_get_ovector_pointer(match)[0];
  }
  pcre2_match_data_free(match);
  pcre2_code_free(code);
}

void workload_setup(void) {
  text = (PCRE2_SPTR)random_text(TEXT_BYTES);
}

void workload_run(void) {
  checksum = 0;
  for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++)
    find_all(patterns[i]);
}

uint64_t workload_checksum(void) {
  return checksum;
}
