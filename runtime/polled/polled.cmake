# The whole runtime of a program that polls for the kernel.
if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${arch}/polled.S)
  add_library(nudge-polled STATIC ${arch}/polled.S interrupt/resolver.c polled/bulk.c polled/down.c)
  target_link_libraries(nudge-polled PRIVATE nudge-runtime-options)
  target_compile_options(nudge-polled PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:${integers_only};-O2;-mno-red-zone;-fno-stack-protector>")
  install(TARGETS nudge-polled DESTINATION lib)
endif()
