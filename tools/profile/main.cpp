// `nudge profile`: how late a program's interrupts are, and which lines make them late.
#include "common/duration.h"
#include "profile/report.h"
#include "profile/session.h"

#include <llvm/Support/CommandLine.h>
#include <nudge/interrupt.h>

#include <fcntl.h>
#include <unistd.h>

namespace {

namespace cl = llvm::cl;

// The statuses of env and timeout, which leave the low ones to the program.
constexpr int ownFailure = 125;
constexpr int cannotRun = 126;
constexpr int notFound = 127;

struct Options {
  uint64_t intervalNs = 0;
  bool json = false;
  std::optional<std::string> output;
  nudge::Arguments command;
};

// LLVM's parser would expand the program's own `@file` arguments, so it is not shown them.
int countOwnArguments(llvm::ArrayRef<const char *> arguments) {
  size_t count = 1;
  while (count < arguments.size()) {
    llvm::StringRef word = arguments[count];
    if (word == "--" || !word.starts_with("-"))
      break;
    word = word.ltrim('-');
    count += word == "interval" || word == "output" ? 2 : 1;
  }
  return static_cast<int>(std::min(count, arguments.size()));
}

Options parseOptions(std::vector<const char *> arguments) {
  cl::OptionCategory ours("Options");
  cl::opt<std::string> interval("interval", cl::cat(ours), cl::init("5us"),
                                cl::value_desc("duration"),
                                cl::desc("The interval to ask for (default: 5us)"));
  cl::opt<bool> json("json", cl::cat(ours), cl::desc("Write the report as JSON"));
  cl::opt<std::string> output("output", cl::cat(ours), cl::value_desc("file"),
                              cl::desc("Write the report there, not to standard error"));
  const cl::list<std::string> usage(cl::Positional, cl::cat(ours), cl::desc("-- PROGRAM [ARGS]"));
  cl::HideUnrelatedOptions(ours);

  arguments.front() = "nudge profile";
  const int own = countOwnArguments(arguments);
  if (!cl::ParseCommandLineOptions(
          own, arguments.data(),
          "Runs a program that was built with nudge, and shows how late its interrupts are\n"
          "and which source lines and library calls make them late.\n",
          &llvm::errs()))
    std::exit(ownFailure);

  Options options{.intervalNs = nudge::parseDuration(interval.getValue()),
                  .json = json,
                  .output = std::nullopt,
                  .command = {arguments.begin() + own, arguments.end()}};
  if (output.getNumOccurrences() > 0)
    options.output = output;
  if (options.intervalNs < NUDGE_MIN_PERIOD_NS || options.intervalNs > NUDGE_MAX_PERIOD_NS)
    throw std::invalid_argument("bad duration '" + interval +
                                "': the interval must be from 100ns to about two years");
  if (!options.command.empty() && options.command.front() == "--")
    options.command.erase(options.command.begin());
  if (options.command.empty())
    throw std::invalid_argument(
        "no program to run; usage: nudge profile [OPTIONS] -- PROGRAM [ARGS]");
  return options;
}

void complain(const llvm::Twine &message) {
  llvm::errs() << "nudge profile: error: " << message << '\n';
}

[[noreturn]] void profile(const Options &options) {
  // A bad path should not cost the user a run.
  std::error_code error;
  std::optional<llvm::raw_fd_ostream> file;
  if (!options.output)
    file.emplace(STDERR_FILENO, false);
  else if (options.output == "-")
    file.emplace(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), true);
  else
    file.emplace(*options.output, error);
  const std::string cannotWrite = "cannot write '" + options.output.value_or("the report") + "'";
  if (error)
    throw std::system_error(error, cannotWrite);

  nudge::Session session(options.intervalNs);
  const int status = session.follow(nudge::Program(options.command));

  const std::string &program = options.command.front();
  bool failed = !session.profile().hasRuntime;
  if (failed) {
    complain("'" + program + "' has no probes; build it with nudge-cc or nudge-c++");
  } else {
    (options.json ? nudge::writeJson : nudge::writeText)(*file, program, session.profile());
    file->flush();
    failed = file->has_error() && options.output;
    if (failed)
      complain(cannotWrite + ": " + file->error().message());
  }
  llvm::errs().clear_error();
  if (failed && status == 0)
    std::exit(ownFailure);
  nudge::Program::endLike(status);
}

} // namespace

int main(int argc, char **argv) {
  try {
    profile(parseOptions({argv, argv + argc}));
  } catch (const nudge::LaunchError &error) {
    complain(error.what());
    return error.code().value() == ENOENT ? notFound : cannotRun;
  } catch (const std::exception &error) {
    complain(error.what());
    return ownFailure;
  }
}
