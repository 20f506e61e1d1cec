/* Prints its arguments and its input, and exits with 3. */
#include <stdio.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++)
    printf("[%s]", argv[i]);
  for (int c = 0; (c = getchar()) != EOF;)
    putchar(c);
  return 3;
}
