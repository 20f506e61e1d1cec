#include <stdio.h>

int main(int argc, char **argv) {
  unsigned long state = 1;
  for (int i = 0; i < 20000; i++)
    state = state * 33 + (state >> 7);
  printf("%lx %s\n", state, argv[argc - 1]);
}
