/* The host defines this function, which fails if interrupts are on. */
void expect_held(void);

__attribute__((constructor)) static void on_open(void) {
  expect_held();
}

__attribute__((destructor)) static void on_close(void) {
  expect_held();
}
