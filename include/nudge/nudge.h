/* nudge: interrupts for ordinary programs. This header includes the other C headers. */
#ifndef NUDGE_NUDGE_H
#define NUDGE_NUDGE_H

#include <nudge/delegate.h>
#include <nudge/interrupt.h>
#include <nudge/io.h>
#include <nudge/request.h>
#include <nudge/service.h>
#include <nudge/source.h>
#include <nudge/sync.h>
#include <nudge/task.h>

#endif
