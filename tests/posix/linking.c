// Programs without tasks keep glibc's locks, however they are linked.
//
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: nudge-cc -O2 %s %S/Inputs/waits.c -o dynamic && ./dynamic
//
// A static program gets no scheduler for using a lock.
// RUN: nudge-cc -O2 -static %s %S/Inputs/waits.c -o static && ./static
// RUN: llvm-nm --defined-only static | not grep -E 'nudge_(run|contend|buckets)'
//
// A library that was built with nudge, in a host that was not.
// RUN: nudge-cc -O2 -fPIC -shared %S/Inputs/waits.c -o waits.so
// RUN: %clang -O2 %s ./waits.so -o host && ./host
// RUN: llvm-nm -D waits.so | grep 'pthread_cond_timedwait@GLIBC'

int wait_briefly(void);

int main(void) {
  return wait_briefly();
}
