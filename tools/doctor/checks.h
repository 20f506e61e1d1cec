// The checks of `nudge doctor`. Each tries the thing itself, rather than reading a version.
#ifndef NUDGE_TOOLS_DOCTOR_CHECKS_H
#define NUDGE_TOOLS_DOCTOR_CHECKS_H

#include <string>

namespace nudge::doctor {

struct Finding {
  std::string detail;
  std::string fix{}; ///< Empty if all is well.
};

Finding checkClang();
Finding checkLinker();
Finding checkInterrupts();
Finding checkLto();
Finding checkStatic();
Finding checkCross();
Finding checkRust();
Finding checkGo();

Finding checkCycleCounter();
Finding checkVectorState();
Finding checkIoUring();
Finding checkMechanisms();

} // namespace nudge::doctor

#endif
