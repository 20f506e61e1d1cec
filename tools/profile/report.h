// The report, for people and for programs.
#ifndef NUDGE_TOOLS_PROFILE_REPORT_H
#define NUDGE_TOOLS_PROFILE_REPORT_H

#include "profile/profile.h"

#include <llvm/Support/raw_ostream.h>

namespace nudge {

void writeText(llvm::raw_ostream &out, const std::string &program, const Profile &profile);
void writeJson(llvm::raw_ostream &out, const std::string &program, const Profile &profile);

} // namespace nudge

#endif
