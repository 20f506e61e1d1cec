// What the programs behind `nudge cargo` have in common.
#ifndef NUDGE_TOOLS_CARGO_TOOL_H
#define NUDGE_TOOLS_CARGO_TOOL_H

#include "common/process.h"

#include <cstdio>
#include <cstdlib>
#include <exception>

namespace nudge::cargo {

/// The value of an environment variable, or `otherwise` if it is unset or empty.
inline std::string environment(const std::string &name, const std::string &otherwise) {
  const char *value = std::getenv(name.c_str());
  return value && *value ? value : otherwise;
}

/// Calls `run` with the program's arguments, and reports what it throws.
inline int runTool(int argc, char **argv, int (*run)(const Arguments &)) {
  try {
    return run(Arguments(argv + 1, argv + argc));
  } catch (const std::exception &error) {
    std::fprintf(stderr, "nudge cargo: error: %s\n", error.what());
    return 1;
  }
}

} // namespace nudge::cargo

#endif
