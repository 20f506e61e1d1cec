/* Which kind of probes the process has. The linker checks each module, and this checks them all. */
#ifndef NUDGE_INTERRUPT_MODE_H
#define NUDGE_INTERRUPT_MODE_H

#include <stdbool.h>

/* Probes only test the budget, so none runs out unless the runtime or the timer thread spends it.
 */
extern bool nudge_flag_mode;

/* Whether a module that is loaded, and is linked dynamically, has probes that count work. */
bool nudge_has_counting_probes(void);

#endif
