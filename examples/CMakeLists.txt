# The demo is built as a user would build it, with the nudge-cc that this build has just made.
set(source ${CMAKE_CURRENT_SOURCE_DIR}/demo)
set(flags -O2 -Wall -Wextra)
add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/demo
  BYPRODUCTS plain.o
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/clang ${flags} -DWORKLOADS=plain_workloads
          -c ${source}/workloads.c -o plain.o
  COMMAND nudge-cc ${flags} -DWORKLOADS=probed_workloads
          ${source}/workloads.c ${source}/demo.c plain.o -lm -o demo
  DEPENDS nudge-cc nudge-shared demo/demo.c demo/workloads.c demo/workloads.h
  COMMENT "Building the demo with clang and with nudge-cc"
  VERBATIM)

add_custom_command(OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/latency
  COMMAND nudge-cc ${flags} ${source}/server.c ${source}/latency.c -lm -o latency
  DEPENDS nudge-cc nudge-shared demo/latency.c demo/server.c demo/server.h
  COMMENT "Building the demo's server with nudge-cc"
  VERBATIM)

add_custom_target(nudge-demo ALL
  DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/demo ${CMAKE_CURRENT_BINARY_DIR}/latency)

include(service.cmake)
