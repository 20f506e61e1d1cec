cmake_minimum_required(VERSION 3.25)

if(NOT DEFINED ENV{CC})
  set(CMAKE_C_COMPILER clang-22 CACHE STRING "C compiler")
endif()
if(NOT DEFINED ENV{CXX})
  set(CMAKE_CXX_COMPILER clang++-22 CACHE STRING "C++ compiler")
endif()
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
project(nudge VERSION 0.1.0 LANGUAGES C CXX ASM)

set(NUDGE_NATIVE_ARCH ${CMAKE_SYSTEM_PROCESSOR})
if(NUDGE_NATIVE_ARCH STREQUAL x86_64)
  set(NUDGE_CROSS_ARCH aarch64)
elseif(NUDGE_NATIVE_ARCH STREQUAL aarch64)
  set(NUDGE_CROSS_ARCH x86_64)
else()
  message(FATAL_ERROR "nudge runs on x86-64 and aarch64, not on ${NUDGE_NATIVE_ARCH}")
endif()

set(CMAKE_C_STANDARD 17)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra)

# The build tree is laid out like an installation, so that the tools work from both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include ${PROJECT_BINARY_DIR}/include SYMBOLIC)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)

add_subdirectory(compiler)
add_subdirectory(runtime)
add_subdirectory(tools)
add_subdirectory(tests)
include(cmake/Package.cmake)
