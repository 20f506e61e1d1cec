/* The programs of figures 4 and 5, written from the paper's names for them. */
#ifndef BENCH_SIM_WORKLOADS_H
#define BENCH_SIM_WORKLOADS_H

struct workload {
  const char *name;
  void (*prepare)(void);
  void (*run)(void);
};

/* Prepares the workload, and runs it once so that caches and predictors are warm. */
const struct workload *warm_workload(const char *name);

/* With -DPOLL, the loops of matmul and base64 test this flag, and call the function if it is set.
 */
extern volatile int preempt_flag;
void preempt_polled(void);

#endif
