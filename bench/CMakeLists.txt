# The harness builds this when a run needs it.
add_library(nudge-bench-placements MODULE EXCLUDE_FROM_ALL interrupts/placements.cpp)
target_link_libraries(nudge-bench-placements PRIVATE nudge-probe)
set_target_properties(nudge-bench-placements PROPERTIES OUTPUT_NAME placements PREFIX ""
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
