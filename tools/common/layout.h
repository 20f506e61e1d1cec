// Where nudge's files and its LLVM are. The build tree and an installation have the same layout.
#ifndef NUDGE_TOOLS_COMMON_LAYOUT_H
#define NUDGE_TOOLS_COMMON_LAYOUT_H

#include <filesystem>
#include <string>
#include <string_view>

namespace nudge {

/// The folder that holds bin/, lib/ and include/, for a program in bin/ or lib/nudge/.
std::filesystem::path prefix();

/// lib/nudge/, which holds the plugin, the subcommands and the cross runtime.
std::filesystem::path privateDir();

std::filesystem::path pluginPath();

/// "x86_64" or "aarch64".
std::string_view nativeArch();

/// The folder that holds libnudge for a processor. It need not exist.
std::filesystem::path runtimeDir(std::string_view arch);

/// A program of the LLVM that the plugin was built against, such as "ld.lld".
std::filesystem::path llvmTool(std::string_view name);

/// The clang to run: NUDGE_CLANG, or else LLVM's own. Throws if the plugin cannot work in it.
std::string findClang();

} // namespace nudge

#endif
