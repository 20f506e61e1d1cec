add_library(nudge-driver OBJECT bitcode.cpp driver.cpp request.cpp)
target_link_libraries(nudge-driver PUBLIC nudge-common)

add_executable(nudge-cc cc.cpp)
add_executable(nudge-c++ cxx.cpp)
foreach(compiler nudge-cc nudge-c++)
  target_link_libraries(${compiler} PRIVATE nudge-driver)
  install(TARGETS ${compiler} DESTINATION bin)
endforeach()
