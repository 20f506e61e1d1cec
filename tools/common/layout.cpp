#include "common/layout.h"

#include "common/process.h"

#include <cstdlib>
#include <stdexcept>

namespace fs = std::filesystem;

namespace nudge {
namespace {

/// Whether a program sits beside the built-in headers of the right clang. This spares asking it,
/// which takes as long as a small compile.
bool hasResourceDir(const fs::path &program) {
  std::error_code error;
  const fs::path real = fs::canonical(program, error);
  const std::string name = real.filename();
  return (name == "clang" || name == "clang-" NUDGE_LLVM_MAJOR) &&
         fs::exists(real.parent_path() / "../lib/clang/" NUDGE_LLVM_MAJOR, error);
}

} // namespace

fs::path prefix() {
  const fs::path dir = fs::read_symlink("/proc/self/exe").parent_path();
  return dir.filename() == "nudge" ? dir.parent_path().parent_path() : dir.parent_path();
}

fs::path privateDir() {
  return prefix() / "lib/nudge";
}

fs::path pluginPath() {
  return privateDir() / "plugin.so";
}

std::string_view nativeArch() {
  return NUDGE_NATIVE_ARCH;
}

fs::path runtimeDir(std::string_view arch) {
  return arch == nativeArch() ? prefix() / "lib"
                              : privateDir() / (std::string(arch) + "-linux-gnu");
}

fs::path llvmTool(std::string_view name) {
  return fs::path(NUDGE_LLVM_BIN) / name;
}

std::string findClang() {
  const char *chosen = std::getenv("NUDGE_CLANG");
  if (!chosen || !*chosen) {
    const fs::path clang = llvmTool("clang");
    if (!fs::exists(clang))
      throw std::runtime_error(clang.string() + " is missing: install clang-" NUDGE_LLVM_MAJOR
                                                ", or name it in NUDGE_CLANG");
    return clang;
  }

  const std::string subject = "NUDGE_CLANG is '" + std::string(chosen) + "', which ";
  const std::optional<fs::path> clang = findProgram(chosen);
  if (!clang)
    throw std::runtime_error(subject + "is not a program that can be run");
  if (hasResourceDir(*clang))
    return *clang;
  // Without the variable, a choice that leads back to nudge-cc cannot recur for ever.
  const std::string version =
      capture({"env", "-u", "NUDGE_CLANG", *clang, "--version"}).firstLine();
  if (version.find("clang version " NUDGE_LLVM_MAJOR ".") == std::string::npos)
    throw std::runtime_error(subject + "reports '" + version +
                             "'; nudge needs clang " NUDGE_LLVM_MAJOR);
  if (fs::equivalent(fs::canonical(*clang).parent_path(), prefix() / "bin") &&
      fs::canonical(*clang).filename().string().starts_with("nudge"))
    throw std::runtime_error(subject + "is nudge itself; name a clang");
  return *clang;
}

} // namespace nudge
