# `lit BUILD/tests` runs the tests, and `lit BUILD/tests/tools` one folder of them.
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
file(CREATE_LINK ${LLVM_TOOLS_BINARY_DIR}/lit ${CMAKE_CURRENT_BINARY_DIR}/lit SYMBOLIC)
add_subdirectory(checker)
