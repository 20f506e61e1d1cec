unsigned collatz_steps(unsigned long start);

static int right(void) {
  return 42;
}

static int wrong(void) {
  return 0;
}

__attribute__((used)) static int (*resolve_answer(void))(void) {
  /* Enough work to use up a budget. */
  unsigned long steps = 0;
  for (int round = 0; round < 10000; round++)
    steps += collatz_steps(27);
  return steps == 111UL * 10000 ? right : wrong;
}

static int answer(void) __attribute__((ifunc("resolve_answer")));

int resolved_answer(void) {
  return answer();
}
