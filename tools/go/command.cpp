#include "go/command.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>

namespace nudge::go {
namespace {

constexpr auto overlayVerbs =
    std::to_array<std::string_view>({"build", "install", "list", "run", "test", "vet"});

// The flags of `go build` and `go run` whose value may be the next word.
constexpr auto valueFlags = std::to_array<std::string_view>(
    {"asmflags",   "buildmode", "compiler",      "covermode", "coverpkg", "exec",    "f",
     "gccgoflags", "gcflags",   "installsuffix", "ldflags",   "mod",      "modfile", "o",
     "overlay",    "p",         "pgo",           "pkgdir",    "tags",     "toolexec"});

constexpr auto runtimePatterns =
    std::to_array<std::string_view>({"all", "std", "...", "runtime", "runtime...", "runtime/..."});

struct Flag {
  std::string name; // Empty for a word that is not a flag.
  std::optional<std::string> value;
};

Flag split(std::string_view word) {
  if (!word.starts_with('-'))
    return {};
  word.remove_prefix(word.starts_with("--") ? 2 : 1);
  const size_t equals = word.find('=');
  if (equals == std::string_view::npos)
    return {std::string(word), std::nullopt};
  return {std::string(word.substr(0, equals)), std::string(word.substr(equals + 1))};
}

/// Returns the value of the flag at `at`, and the end of its one or two words.
std::pair<std::string, Arguments::iterator> valueOf(Arguments &words, Arguments::iterator at) {
  if (const Flag flag = split(*at); flag.value)
    return {*flag.value, at + 1};
  if (at + 1 == words.end())
    throw std::runtime_error("the flag " + *at + " needs a value");
  return {at[1], at + 2};
}

void note(Flags &flags, const std::string &name, const std::string &value) {
  if (name == "overlay")
    flags.overlay = value;
  else if (name == "compiler")
    flags.compiler = value;
  else if (name == "coverpkg")
    flags.coverpkg = value;
}

} // namespace

void Flags::check() const {
  if (compiler == "gccgo")
    throw std::runtime_error("gccgo has a runtime of its own, which nudge cannot change");
  for (const std::string_view pattern : llvm::split(coverpkg, ','))
    if (std::ranges::count(runtimePatterns, pattern) != 0)
      throw std::runtime_error("-coverpkg=" + coverpkg +
                               " includes the runtime, and go's cover tool ignores overlays; "
                               "name your own packages, as in -coverpkg=./...");
}

Command Command::parse(Arguments arguments) {
  Command command;
  const auto takeDirectory = [&] {
    if (arguments.empty() || split(arguments.front()).name != "C")
      return;
    const auto [value, end] = valueOf(arguments, arguments.begin());
    command.directory = value;
    arguments.erase(arguments.begin(), end);
  };
  takeDirectory();
  if (!arguments.empty()) {
    command.verb = arguments.front();
    arguments.erase(arguments.begin());
  }
  if (command.directory.empty())
    takeDirectory();
  command.rest = std::move(arguments);
  return command;
}

bool Command::takesOverlay() const {
  return std::ranges::count(overlayVerbs, verb) != 0;
}

void Command::takeFlags(Flags &flags) {
  // These two have many more flags, and `go test` also takes them after the packages.
  const bool readsOn = verb == "test" || verb == "vet";
  for (auto at = rest.begin(); at != rest.end() && *at != "--";) {
    const std::string name = split(*at).name;
    if (name == "args" || (name.empty() && !readsOn))
      return;
    // To `go test`, -f is one of the test's own flags, and need not have a value.
    if (std::ranges::count(valueFlags, name) == 0 || (name == "f" && verb != "list")) {
      ++at;
      continue;
    }
    const auto [value, end] = valueOf(rest, at);
    note(flags, name, value);
    at = name == "overlay" ? rest.erase(at, end) : end;
  }
}

// Words are parted by white space. Quotes count only around a whole word, and nothing is escaped.
Flags parseGoFlags(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  Flags flags;
  for (size_t at = 0; (at = text.find_first_not_of(space, at)) != std::string_view::npos;) {
    const bool quoted = text[at] == '"' || text[at] == '\'';
    const std::string_view stop = quoted ? text.substr(at++, 1) : space;
    const size_t end = std::min(text.find_first_of(stop, at), text.size());
    const Flag flag = split(text.substr(at, end - at));
    note(flags, flag.name, flag.value.value_or(""));
    at = end + 1;
  }
  return flags;
}

std::string quoteGoFlag(const std::string &flag) {
  if (flag.find_first_of(" \t\r\n") == std::string::npos)
    return flag;
  for (const char quote : {'\'', '"'})
    if (flag.find(quote) == std::string::npos)
      return quote + flag + quote;
  throw std::runtime_error("GOFLAGS cannot hold a path with spaces and both kinds of quote: " +
                           flag);
}

} // namespace nudge::go
