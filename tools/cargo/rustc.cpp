// What cargo runs in place of rustc.
#include "cargo/flags.h"
#include "cargo/tool.h"

#include <stdexcept>

namespace nudge::cargo {
namespace {

// cargo asks this first, and mixes the answer into the name of everything that it builds. With one
// more line, builds with and without nudge share a target folder, and neither undoes the other.
void printVersion(const std::string &rustc) {
  const Outcome version = capture({rustc, "-vV"});
  if (!version.ok)
    throw std::runtime_error(version.output);
  const std::string label = "LLVM version: ";
  const size_t place = version.output.find(label);
  const std::string rest =
      place == std::string::npos ? "none" : version.output.substr(place + label.size());
  const std::string llvm = rest.substr(0, rest.find('\n'));
  if (!llvm.starts_with(NUDGE_LLVM_MAJOR "."))
    throw std::runtime_error("the LLVM of " + version.firstLine() + " is " + llvm +
                             ", and nudge needs " NUDGE_LLVM_MAJOR
                             ". Use Rust 1.95, as in 'nudge cargo +1.95.0 build'");
  // rustup may have said something first.
  std::printf("%snudge: %s\n", version.output.substr(version.output.rfind("rustc ")).c_str(),
              buildStamp().c_str());
}

int run(const Arguments &arguments) {
  const std::string rustc = environment("NUDGE_RUSTC", "rustc");
  if (arguments != Arguments{"-vV"})
    executeWithFlags(rustc, arguments);
  printVersion(rustc);
  return 0;
}

} // namespace
} // namespace nudge::cargo

int main(int argc, char **argv) {
  return nudge::cargo::runTool(argc, argv, nudge::cargo::run);
}
