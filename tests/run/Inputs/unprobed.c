/* Compiled without nudge. */
void spin_without_probes(int *ready, const int *stop) {
  __atomic_store_n(ready, 1, __ATOMIC_RELEASE);
  while (!__atomic_load_n(stop, __ATOMIC_ACQUIRE))
    ;
}
