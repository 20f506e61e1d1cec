add_executable(check-probes budget.cpp cap.cpp graph.cpp main.cpp price.cpp probes.cpp)
target_include_directories(check-probes SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
target_link_libraries(check-probes PRIVATE LLVM)
# It takes longer to compile than it ever runs.
target_compile_options(check-probes PRIVATE -O0)
set_target_properties(check-probes PROPERTIES UNITY_BUILD ON
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
