/* Linked into a program, to show that its threads ran as tasks. It appends to the file $TASK_LOG. */
#include <nudge/task.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((destructor)) static void report(void) {
  const char *path = getenv("TASK_LOG");
  FILE *log = path ? fopen(path, "a") : NULL;
  if (!log)
    return;
  nudge_counters counters = nudge_read_counters();
  (void)fprintf(log, "%llu switches, %llu preemptions\n", (unsigned long long)counters.switches,
                (unsigned long long)counters.preemptions);
  (void)fclose(log);
}
