cmake_minimum_required(VERSION 3.25)
project(spin C CXX)

if(USE_PACKAGE)
  find_package(nudge 0.1 REQUIRED)
  link_libraries(nudge::nudge)
endif()
add_compile_options(-Werror)

add_library(spin STATIC ../spin.c)
add_library(wait SHARED ../wait.cpp)
target_precompile_headers(spin PRIVATE ../spin.h)

add_executable(plain ../main.c ../spin.c)
add_executable(shared ../main.c)
target_link_libraries(shared PRIVATE wait)
add_executable(static ../main.c)
target_link_libraries(static PRIVATE spin -static)

# The program's own link line has no -flto.
add_library(bitcode STATIC ../spin.c)
set_target_properties(bitcode PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
add_executable(lto ../main.c)
target_link_libraries(lto PRIVATE bitcode)
