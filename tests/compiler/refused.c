// Options under which probes would be wrong, or missing, are refused.
// RUN: not nudge-cc -c %s -o %t -fsanitize=memory 2>&1 | FileCheck %s -DOPTION=-fsanitize=memory
// RUN: not nudge-cc -c %s -o %t -femulated-tls 2>&1 | FileCheck %s -DOPTION=-femulated-tls
// RUN: not nudge-cc -c %s -o %t -fembed-bitcode 2>&1 | FileCheck %s -DOPTION=-fembed-bitcode
// CHECK: error: {{.*}}[[OPTION]]

int one(void) {
  return 1;
}
