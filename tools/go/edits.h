// The edits of go/edits.txt, which describes their form.
#ifndef NUDGE_TOOLS_GO_EDITS_H
#define NUDGE_TOOLS_GO_EDITS_H

#include <string>
#include <string_view>
#include <vector>

namespace nudge::go {

struct Edit {
  std::string file;
  std::string declaration;
  std::string anchor;
  std::string replacement;

  /// Changes the text of the file. Throws std::runtime_error, saying why, if it does not fit.
  void apply(std::string &source) const;
};

std::vector<Edit> parseEdits(std::string_view text);

} // namespace nudge::go

#endif
