/* Probed like any other function: nothing in this file says that a resolver calls it. */
__attribute__((visibility("hidden"))) unsigned collatz_steps(unsigned long start) {
  unsigned steps = 0;
  for (volatile unsigned long n = start; n != 1; steps++)
    n = n % 2 ? (3 * n) + 1 : n / 2;
  return steps;
}
