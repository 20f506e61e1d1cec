// What a program writes to one of its standard streams, in bounded memory.
#ifndef NUDGE_SIM_SYSTEM_TRANSCRIPT_H
#define NUDGE_SIM_SYSTEM_TRANSCRIPT_H

#include "base.h"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>

namespace nudge::sim {

inline void print(std::FILE *stream, std::string_view bytes) {
  if (std::fwrite(bytes.data(), 1, bytes.size(), stream) != bytes.size() ||
      std::fflush(stream) != 0)
    throw Error(std::string("cannot write the output: ") + std::strerror(errno));
}

class Transcript {
public:
  /// The bytes also go to `echo` as they come, unless it is null.
  explicit Transcript(std::FILE *echo = nullptr) : echo(echo) {}

  void add(std::string_view bytes) {
    if (echo)
      print(echo, bytes);
    total += bytes.size();
    for (const unsigned char byte : bytes)
      digest = (digest ^ byte) * 0x100000001b3; // FNV-1a
    latest += bytes;
    if (latest.size() > 2 * keptBytes)
      latest = tail();
  }

  uint64_t size() const { return total; }
  std::string tail() const {
    return latest.substr(latest.size() - std::min(latest.size(), keptBytes));
  }
  bool matches(const Transcript &other) const { return digest == other.digest; }

private:
  static constexpr size_t keptBytes = 1 << 20;

  std::FILE *echo;
  std::string latest;
  uint64_t total = 0;
  uint64_t digest = 0xcbf29ce484222325;
};

} // namespace nudge::sim

#endif
