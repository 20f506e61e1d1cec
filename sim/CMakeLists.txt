# fetch.sh puts Unicorn here. The simulator passes structures of the host's kernel to x86-64 programs.
set(unicorn ${PROJECT_BINARY_DIR}/unicorn/unicorn)
if(NOT NUDGE_NATIVE_ARCH STREQUAL x86_64 OR NOT EXISTS ${unicorn}/lib/libunicorn.a)
  message(STATUS "nudge sim is left out: it needs x86-64, and Unicorn from sim/fetch.sh")
  return()
endif()

# The names of system calls, for errors.
find_file(syscall_numbers asm/unistd_64.h REQUIRED)
file(STRINGS ${syscall_numbers} calls REGEX "^#define __NR_")
list(TRANSFORM calls REPLACE "#define __NR_([^ ]+) (.+)" "{\\2, \"\\1\"},\n")
list(JOIN calls "" calls)
file(CONFIGURE OUTPUT generated/syscall-names.inc CONTENT "${calls}")

add_executable(nudge-sim
  config.cpp
  isa/decoder.cpp isa/microcode.cpp
  guest/emulator.cpp guest/memory.cpp guest/program.cpp
  core/caches.cpp core/core.cpp core/machine.cpp core/predictor.cpp core/stream.cpp core/uintr.cpp
  core/window.cpp
  system/devices.cpp system/files.cpp system/kernel.cpp system/run.cpp system/scheduler.cpp
  tool/main.cpp tool/picture.cpp tool/report.cpp)
set_target_properties(nudge-sim PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/nudge
  INSTALL_RPATH_USE_LINK_PATH ON)
target_include_directories(nudge-sim PRIVATE
  . ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_include_directories(nudge-sim SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS} ${unicorn}/include)
target_link_libraries(nudge-sim PRIVATE nudge-common LLVM ${unicorn}/lib/libunicorn.a)
install(TARGETS nudge-sim DESTINATION lib/nudge)
