// What the load generator and the servers agree on. The Go and Rust servers repeat it.
#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// One datagram, in the machine's byte order. The reply is the request with `result` filled in.
struct Request {
  uint64_t id;
  uint64_t amount;
  uint64_t result;
};

inline int64_t nowNs() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

[[noreturn]] inline void fail(const char *what, int error) {
  std::fprintf(stderr, "%s: %s\n", what, std::strerror(error));
  std::_Exit(1);
}
