// The flags that rustc and rustdoc get beside cargo's.
#ifndef NUDGE_TOOLS_CARGO_FLAGS_H
#define NUDGE_TOOLS_CARGO_FLAGS_H

#include "common/process.h"

namespace nudge::cargo {

/// Changes whenever the plugin does, or nudge moves.
std::string buildStamp();

/// Replaces this process with `tool`, given cargo's arguments and then nudge's.
[[noreturn]] void executeWithFlags(const std::string &tool, const Arguments &arguments);

} // namespace nudge::cargo

#endif
