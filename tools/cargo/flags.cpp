// Stable rustc loads no plugin, but it can leave code generation to the linker. So every crate
// becomes bitcode, which has no probes yet, and each link decides whether to place them. A library
// that serves both a build script and the program is then still compiled once.
#include "cargo/flags.h"

#include "common/layout.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>

namespace fs = std::filesystem;

namespace nudge::cargo {
namespace {

/// What matters of a command line for rustc.
class Invocation {
public:
  explicit Invocation(const Arguments &arguments) {
    for (const std::string &argument : arguments) {
      if (!argument.starts_with('@')) {
        words.push_back(argument);
        continue;
      }
      std::ifstream file(argument.substr(1));
      for (std::string line; std::getline(file, line);)
        words.push_back(line);
    }
  }

  /// The values of an option, whether joined to it or not.
  Arguments values(const std::string &option) const {
    const std::string joined = option.starts_with("--") ? option + "=" : option;
    Arguments found;
    for (size_t i = 0; i < words.size(); i++) {
      if (words[i] == option && i + 1 < words.size())
        found.push_back(words[++i]);
      else if (words[i].starts_with(joined))
        found.push_back(words[i].substr(joined.size()));
    }
    return found;
  }

  /// What follows the last `option name=`. It is empty if the name stands alone.
  std::optional<std::string> setting(const std::string &option, const std::string &name) const {
    std::optional<std::string> last;
    for (const std::string &value : values(option))
      if (value == name || value.starts_with(name + "="))
        last = value.substr(std::min(value.size(), name.size() + 1));
    return last;
  }

  /// Whether the output is a build script or a procedural macro.
  bool servesBuild() const {
    return std::ranges::count(values("--crate-type"), "proc-macro") > 0 ||
           std::ranges::any_of(values("--crate-name"), [](const std::string &name) {
             return name.starts_with("build_script_");
           });
  }

  bool hasFatLto() const {
    const Arguments spellings{"", "fat", "true", "yes", "y", "on"};
    const std::optional<std::string> lto = setting("-C", "lto");
    return lto && std::ranges::count(spellings, *lto) > 0;
  }

private:
  Arguments words;
};

/// The name that clang has for a target of rustc's.
std::string clangTarget(const std::string &target) {
  for (const std::string arch : {"x86_64", "aarch64"})
    if (target == arch + "-unknown-linux-gnu")
      return arch + "-linux-gnu";
  throw std::runtime_error("nudge supports x86_64-unknown-linux-gnu and "
                           "aarch64-unknown-linux-gnu, not the target '" +
                           target + "'");
}

Arguments linkArguments(const Invocation &invocation) {
  Arguments arguments;
  auto forLinker = [&](const std::string &argument) {
    arguments.insert(arguments.end(), {"-Xlinker", argument});
  };
  for (const std::string &target : invocation.values("--target"))
    arguments.push_back("--target=" + clangTarget(target));
  arguments.insert(arguments.end(), {"-fuse-ld=lld", "--ld-path=" + llvmTool("ld.lld").string()});

  // As in rustc's own code generator, code that cannot be reached is a trap.
  forLinker("--plugin-opt=-trap-unreachable");
  forLinker("--plugin-opt=-no-trap-after-noreturn");

  if (invocation.hasFatLto()) {
    // rustc has optimized the whole program, and only code generation is left.
    const std::string level = invocation.setting("-C", "opt-level").value_or("0");
    forLinker("--lto-O0");
    forLinker("--lto-CGO" + (level == "s" || level == "z" ? "2" : level));
  }
  if (const std::optional<std::string> folder = invocation.setting("-L", "dependency")) {
    // The keys of lld's cache leave out the plugin.
    const std::string name = invocation.servesBuild() ? "plain" : buildStamp();
    forLinker("--thinlto-cache-dir=" + (fs::absolute(*folder) / "nudge-cache" / name).string());
  }
  return arguments;
}

} // namespace

std::string buildStamp() {
  const fs::path plugin = pluginPath();
  const auto written = fs::last_write_time(plugin).time_since_epoch().count();
  return std::to_string(std::hash<std::string>{}(plugin.string() + std::to_string(written)));
}

void executeWithFlags(const std::string &tool, const Arguments &arguments) {
  const Invocation invocation(arguments);
  const std::string linker =
      invocation.servesBuild() ? findClang() : (privateDir() / "nudge-rust-link").string();
  Arguments command{tool};
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.insert(command.end(), {"--cfg=nudge", "-Clinker-plugin-lto", "-Clinker-flavor=gcc",
                                 "-Clinker=" + linker});
  for (const std::string &argument : linkArguments(invocation))
    command.push_back("-Clink-arg=" + argument);
  execute(command);
}

} // namespace nudge::cargo
