__attribute__((noinline)) unsigned mix(unsigned x, unsigned y) {
  return (x / (y | 1)) + (y / (x | 3)) + (x % (y | 7));
}
