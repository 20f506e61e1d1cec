/* Figure 4: plain WORKLOAD RUNS. The simulator supplies the interrupts. */
#include "common.h"
#include "workloads.h"

int main(int argc, char **argv) {
  (void)argc;
  const struct workload *workload = warm_workload(argv[1]);
  uint64_t runs = number(argv[2]);
  xui_measure_begin();
  while (runs--)
    workload->run();
  xui_measure_end();
}
