// The Go toolchain that the user's go command would choose.
#ifndef NUDGE_TOOLS_GO_TOOLCHAIN_H
#define NUDGE_TOOLS_GO_TOOLCHAIN_H

#include <filesystem>
#include <string>

namespace nudge::go {

struct Toolchain {
  std::string version;
  std::string flags;           ///< GOFLAGS, from the environment or from `go env -w`.
  std::filesystem::path root;  ///< A GOROOT that takes overlays.
  std::filesystem::path store; ///< The folder for nudge's files, within GOCACHE.

  /// Asks go, in the current folder. Throws if nudge does not support the version or the target.
  static Toolchain find();

  /// Makes the go commands of this process and its children use this toolchain and no other.
  /// An overlay names one GOROOT, so another toolchain would silently build without it.
  void pin() const;

  /// Returns the path in `store` that stands for a text.
  std::filesystem::path pathFor(const std::string &text, const std::string &suffix) const;
};

} // namespace nudge::go

#endif
