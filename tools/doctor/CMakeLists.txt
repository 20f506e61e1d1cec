add_executable(nudge-doctor machine.cpp main.cpp toolchain.cpp)
set_target_properties(nudge-doctor PROPERTIES
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN/..
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/nudge)
target_link_libraries(nudge-doctor PRIVATE nudge-common nudge-shared)
target_include_directories(nudge-doctor PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(nudge-doctor PRIVATE
  NUDGE_CROSS_ARCH="${NUDGE_CROSS_ARCH}"
  NUDGE_LLVM_MAJOR="${LLVM_VERSION_MAJOR}")
install(TARGETS nudge-doctor DESTINATION lib/nudge)
