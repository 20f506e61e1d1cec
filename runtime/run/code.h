/* Whose code is at an address. */
#ifndef NUDGE_RUN_CODE_H
#define NUDGE_RUN_CODE_H

#include <stdbool.h>
#include <stdint.h>

/* Both are safe in a signal handler. */
bool nudge_code_is_runtime(uintptr_t address);
bool nudge_code_is_system(uintptr_t address); /* libc, or the kernel's vDSO. */

#endif
