#include "go/toolchain.h"

#include "common/process.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/Regex.h>
#include <llvm/Support/xxhash.h>

#include <cstdlib>
#include <stdexcept>

namespace fs = std::filesystem;

namespace nudge::go {
namespace {

llvm::json::Object askGo() {
  if (!findProgram("go"))
    throw std::runtime_error("there is no go on PATH; nudge needs Go 1.26 or 1.27");
  const Outcome asked = capture({"go", "env", "-json", "GOVERSION", "GOOS", "GOARCH", "GOROOT",
                                 "GOFLAGS", "GOCACHE", "GOMODCACHE"});
  // Notices, such as that of a toolchain's download, come before the answer.
  const llvm::StringRef output = asked.output;
  auto answer = llvm::expectedToOptional(llvm::json::parse(output.substr(output.find("{\n"))));
  if (!asked.ok || !answer || !answer->getAsObject())
    throw std::runtime_error("'go env' failed: " + output.trim().str());
  return *answer->getAsObject();
}

} // namespace

Toolchain Toolchain::find() {
  const llvm::json::Object answer = askGo();
  const auto get = [&](const char *name) { return answer.getString(name).value_or("").str(); };
  Toolchain go{get("GOVERSION"), get("GOFLAGS"), get("GOROOT"), fs::path(get("GOCACHE")) / "nudge"};

  // That the edits apply to some other release would not show that they are right for it.
  if (!llvm::Regex("^go1\\.2[67]([^0-9]|$)").match(go.version))
    throw std::runtime_error("the toolchain is " + go.version +
                             ", and nudge supports Go 1.26 and 1.27; choose one with GOTOOLCHAIN");
  const std::string target = get("GOOS") + "/" + get("GOARCH");
  if (target != "linux/amd64" && target != "linux/arm64")
    throw std::runtime_error("the target is " + target +
                             ", and nudge supports linux/amd64 and linux/arm64");
  if (!go.store.is_absolute())
    throw std::runtime_error("GOCACHE is '" + get("GOCACHE") + "', and go needs a folder there");
  fs::create_directories(go.store);

  // go keeps the toolchains that it downloads in the module cache, and takes no overlay for a
  // path in there. A link gives the toolchain a path of its own, and the cache stays as it is.
  if (go.root.string().starts_with((fs::path(get("GOMODCACHE")) / "").string())) {
    const fs::path link = go.pathFor(go.root, "goroot");
    std::error_code error;
    fs::create_directory_symlink(go.root, link, error);
    if (error && error != std::errc::file_exists)
      throw std::system_error(error, "cannot make the link " + link.string());
    go.root = link;
  }
  return go;
}

void Toolchain::pin() const {
  setenv("GOROOT", root.c_str(), 1);
  setenv("GOTOOLCHAIN", "local", 1);
}

fs::path Toolchain::pathFor(const std::string &text, const std::string &suffix) const {
  return store / (llvm::utohexstr(llvm::xxh3_64bits(text), true, 16) + "-" + suffix);
}

} // namespace nudge::go
