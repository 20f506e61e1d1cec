add_executable(nudge-doctor machine.cpp main.cpp toolchain.cpp)
set_target_properties(nudge-doctor PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/nudge)
target_link_libraries(nudge-doctor PRIVATE nudge-common)
target_compile_definitions(nudge-doctor PRIVATE
  NUDGE_CROSS_ARCH="${NUDGE_CROSS_ARCH}"
  NUDGE_LLVM_MAJOR="${LLVM_VERSION_MAJOR}")
install(TARGETS nudge-doctor DESTINATION lib/nudge)
