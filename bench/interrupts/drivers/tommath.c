/* Big integers: modular powers of the size used in RSA, and a factorial written in decimal. */
#include "workload.h"

#include <string.h>
#include <tommath.h>

enum { KEY_BYTES = 256, POWERS = 6, FACTORIAL = 2500, DIGITS = 10000 };

static mp_int base, exponent, modulus;
static char decimal[DIGITS];

static void check(mp_err status) {
  if (status != MP_OKAY)
    fail(mp_error_to_string(status));
}

static void make_odd_number(mp_int *number) {
  unsigned char bytes[KEY_BYTES];
  for (int i = 0; i < KEY_BYTES; i++)
    bytes[i] = random_below(256);
  bytes[KEY_BYTES - 1] |= 1;
  check(mp_init(number));
  check(mp_from_ubin(number, bytes, KEY_BYTES));
}

void workload_setup(void) {
  make_odd_number(&base);
  make_odd_number(&exponent);
  make_odd_number(&modulus);
}

void workload_run(void) {
  mp_int value;
  check(mp_init_copy(&value, &base));
  for (int i = 0; i < POWERS; i++)
    check(mp_exptmod(&value, &exponent, &modulus, &value));
  for (mp_digit factor = 2; factor <= FACTORIAL; factor++)
    check(mp_mul_d(&value, factor, &value));
  check(mp_to_radix(&value, decimal, DIGITS, NULL, 10));
  mp_clear(&value);
}

uint64_t workload_checksum(void) {
  return hash_bytes(decimal, strlen(decimal));
}
