// Running other programs. No command goes through a shell.
#ifndef NUDGE_TOOLS_COMMON_PROCESS_H
#define NUDGE_TOOLS_COMMON_PROCESS_H

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace nudge {

using Arguments = std::vector<std::string>;

struct Outcome {
  bool ok = false;    ///< The program ran, and its exit status was 0.
  std::string output; ///< Its standard output and error, or why it did not run.

  std::string firstLine() const { return output.substr(0, output.find('\n')); }
};

/// Finds an executable file as a shell would.
std::optional<std::filesystem::path> findProgram(const std::string &name);

/// Replaces this process. Throws if it cannot.
[[noreturn]] void execute(Arguments command);

/// Runs a command to its end, with no input.
Outcome capture(Arguments command);

} // namespace nudge

#endif
