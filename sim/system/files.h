// The program's descriptors. Files are the host's, and the three standard streams look like pipes.
#ifndef NUDGE_SIM_SYSTEM_FILES_H
#define NUDGE_SIM_SYSTEM_FILES_H

#include "system/call.h"

namespace nudge::sim {

/// Standard input, kept so that each run of a comparison reads the same.
struct Input {
  std::string bytes;
  bool ended = false;
};

class Files {
public:
  explicit Files(Input &input) : input(input) {}
  ~Files();
  Files(const Files &) = delete;

  Answer handle(const Call &call);

  /// Reads from a file that the program has open.
  std::string readAt(int descriptor, uint64_t size, uint64_t offset) const;

  std::string output;
  std::string errors;

private:
  int hostOf(int descriptor) const;
  int folderOf(int descriptor) const;
  int64_t open(const Call &call, int folder, size_t first);
  std::string read(int descriptor, uint64_t size);
  int64_t write(int descriptor, const std::string &bytes);
  int64_t writeVector(const Call &call);
  int64_t status(const Call &call, int descriptor, const std::string &path, int flags, uint64_t to);

  Input &input;
  size_t inputRead = 0;
  std::map<int, int> opened; // The host's descriptor for each of the program's.
};

} // namespace nudge::sim

#endif
