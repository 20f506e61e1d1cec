#include "cycles.h"
#include <nudge/nudge.h>

NUDGE_NO_PROBES void call_until(bool (*callback)(void)) {
  while (!callback())
    ;
}
