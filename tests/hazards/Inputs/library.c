/* Built once for each value of NAME. */
// TIDY: -DNAME=any
#include "dirty.h"

#define JOIN(a, b) a##_##b
#define EXPORT(prefix, name) JOIN(prefix, name)

int EXPORT(NAME, start)(counter *ticks) {
  return nudge_every(PERIOD_NS, dirty, ticks);
}

int EXPORT(NAME, cancel)(int id) {
  return nudge_cancel(id);
}

/* Spins until the counter has reached `calls`, with every argument register live. */
double EXPORT(NAME, sum)(counter *ticks, unsigned calls, long i, long j, long k, long l, double a,
                         double b, double c, double d, double e, double f, double g, double h) {
  while (ticks->calls < calls)
    ;
  return (double)(i + j + k + l) + a + b + c + d + e + f + g + h;
}
