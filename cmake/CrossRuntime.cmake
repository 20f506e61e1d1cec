# Builds the runtime for the processor that is not native, if its toolchain is present.
set(triple ${NUDGE_CROSS_ARCH}-linux-gnu)
find_program(cross_linker ${triple}-ld NO_CACHE)
if(NOT cross_linker OR NOT EXISTS /usr/${triple}/include/stdio.h)
  message(STATUS "No toolchain for ${triple}: its runtime is left out")
  return()
endif()

include(ExternalProject)
set(output ${PROJECT_BINARY_DIR}/lib/nudge/${triple})
ExternalProject_Add(nudge-cross-runtime
  SOURCE_DIR ${PROJECT_SOURCE_DIR}/runtime
  BINARY_DIR ${PROJECT_BINARY_DIR}/cross-runtime
  PREFIX ${PROJECT_BINARY_DIR}/CMakeFiles/cross-runtime
  CMAKE_ARGS
    --log-level=NOTICE
    -DCMAKE_SYSTEM_NAME=Linux
    -DCMAKE_SYSTEM_PROCESSOR=${NUDGE_CROSS_ARCH}
    -DCMAKE_C_COMPILER=${LLVM_TOOLS_BINARY_DIR}/clang
    -DCMAKE_C_COMPILER_TARGET=${triple}
    -DCMAKE_ASM_COMPILER_TARGET=${triple}
    -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE}
    -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    -DCMAKE_LIBRARY_OUTPUT_DIRECTORY=${output}
    -DCMAKE_ARCHIVE_OUTPUT_DIRECTORY=${output}
  # Flags in the environment are meant for the native processor.
  CMAKE_CACHE_ARGS -DCMAKE_C_FLAGS:STRING= -DCMAKE_ASM_FLAGS:STRING=
  STEP_TARGETS configure
  BUILD_ALWAYS ON
  INSTALL_COMMAND "")
install(DIRECTORY ${output} DESTINATION lib/nudge USE_SOURCE_PERMISSIONS)
