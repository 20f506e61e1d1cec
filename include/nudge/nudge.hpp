// nudge for C++11 and later. This header includes the C headers and the other C++ headers.
#ifndef NUDGE_NUDGE_HPP
#define NUDGE_NUDGE_HPP

#include <nudge/interrupt.hpp>
#include <nudge/nudge.h>
#include <nudge/service.hpp>
#include <nudge/source.hpp>
#include <nudge/sync.hpp>
#include <nudge/task.hpp>

#endif
