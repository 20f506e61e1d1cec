// The line is the user's, not that of a library header that was inlined into it.
//
// RUN: nudge-c++ -O2 -g %s -o %t && nudge profile -- %t 2>&1 | FileCheck %s
#include "Inputs/work.h"

#include <string_view>

// CHECK: lost longest samples
namespace app {
struct Index {
  std::string_view text;

  void search(char wanted) const {
    // CHECK-NEXT: inlined.cpp:[[@LINE+1]] in app::Index::search, calling memchr (libc.so.6)
    sink = text.find(wanted);
  }
};
} // namespace app

int main() {
  static char *const text = make_text(16384);
  const app::Index index{text};
  while (cpu_seconds() < 0.25) {
    compute(50000);
    index.search(static_cast<char>(sink & 1));
  }
}
