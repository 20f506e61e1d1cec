// The words of a go command, and of GOFLAGS.
#ifndef NUDGE_TOOLS_GO_COMMAND_H
#define NUDGE_TOOLS_GO_COMMAND_H

#include "common/process.h"

#include <string>
#include <string_view>

namespace nudge::go {

/// The flags that matter to nudge. A later one replaces an earlier one, as it does in go.
struct Flags {
  std::string overlay;
  std::string compiler;
  std::string coverpkg;

  /// Throws if they ask for a build that cannot have nudge's runtime.
  void check() const;
};

struct Command {
  std::string directory; ///< The value of -C, or empty.
  std::string verb;
  Arguments rest; ///< What follows the verb, without -C.

  static Command parse(Arguments arguments);

  /// Whether the verb compiles or lists packages, and so takes -overlay.
  bool takesOverlay() const;

  /// Reads the flags from `rest`, and removes -overlay. A program's own arguments are left alone.
  void takeFlags(Flags &flags);
};

Flags parseGoFlags(std::string_view text);

/// Makes one word of GOFLAGS. Throws if go has no way to write it.
std::string quoteGoFlag(const std::string &flag);

} // namespace nudge::go

#endif
