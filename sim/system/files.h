// The program's descriptors. Files are the host's, but for a few that describe the machine. The
// three standard streams look like pipes.
#ifndef NUDGE_SIM_SYSTEM_FILES_H
#define NUDGE_SIM_SYSTEM_FILES_H

#include "system/call.h"
#include "system/transcript.h"

#include <set>

namespace nudge::sim {

/// Standard input, kept so that each run of a comparison reads the same.
struct Input {
  std::string bytes;
  bool ended = false;
};

class Files {
public:
  Files(Machine &machine, Input &input) : machine(machine), input(input) {}
  ~Files();
  Files(const Files &) = delete;

  Answer handle(const Call &call);

  /// Reads from a file that the program has open.
  std::string readAt(int descriptor, uint64_t size, uint64_t offset) const;

  Transcript output;
  Transcript errors;

private:
  int hostOf(int descriptor) const;
  int folderOf(int descriptor) const;
  int64_t open(const Call &call, int folder, size_t first);
  int64_t adopt(int64_t host);
  int64_t control(const Call &call) const;
  std::string readInput(uint64_t size);
  std::string read(int descriptor, uint64_t size);
  int64_t write(int descriptor, const std::string &bytes);
  int64_t writeVector(const Call &call);
  int64_t status(const Call &call, int descriptor, const std::string &path, int flags, uint64_t to);

  Machine &machine;
  Input &input;
  size_t inputRead = 0;
  std::map<int, int> opened; // The host's descriptor for each of the program's.
  std::set<int> seeded;      // Those that give random bytes.
};

} // namespace nudge::sim

#endif
