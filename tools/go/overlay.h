// The overlay that puts nudge into Go's runtime.
#ifndef NUDGE_TOOLS_GO_OVERLAY_H
#define NUDGE_TOOLS_GO_OVERLAY_H

#include "go/toolchain.h"

namespace nudge::go {

/// Writes the edited and the added files, and returns the file to give to -overlay. It includes
/// the user's own overlay, unless `own` is empty. Throws if the edits do not fit the toolchain.
std::filesystem::path writeOverlay(const Toolchain &go, const std::string &own);

} // namespace nudge::go

#endif
