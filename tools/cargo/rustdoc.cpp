// What cargo runs in place of rustdoc, which compiles doctests without going through cargo's rustc.
#include "cargo/flags.h"
#include "cargo/tool.h"

int main(int argc, char **argv) {
  using namespace nudge::cargo;
  return runTool(argc, argv, [](const nudge::Arguments &arguments) -> int {
    executeWithFlags(environment("NUDGE_RUSTDOC", "rustdoc"), arguments);
  });
}
