# gdb looks for a script of this name beside the library.
set(script ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libnudge.so.0-gdb.py)
configure_file(tasks.py ${script} COPYONLY)
install(FILES ${script} DESTINATION lib)
