# The files by which CMake and pkg-config find nudge, in the build tree and in an installation.
include(CMakePackageConfigHelpers)

set(lib ${PROJECT_BINARY_DIR}/lib)
configure_file(cmake/nudge-config.cmake.in ${lib}/cmake/nudge/nudge-config.cmake @ONLY)
write_basic_package_version_file(${lib}/cmake/nudge/nudge-config-version.cmake
  COMPATIBILITY SameMinorVersion)
configure_file(cmake/nudge.pc.in ${lib}/pkgconfig/nudge.pc @ONLY)

install(DIRECTORY ${lib}/cmake ${lib}/pkgconfig DESTINATION lib)
install(DIRECTORY include/nudge DESTINATION include)
install(FILES LICENSE DESTINATION share/doc/nudge)
