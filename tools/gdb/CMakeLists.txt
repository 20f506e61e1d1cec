# gdb looks for a script of this name beside each library.
foreach(library libnudge.so.0 nudge/run/libnudge-run.so)
  set(script ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${library}-gdb.py)
  configure_file(tasks.py ${script} COPYONLY)
  get_filename_component(folder lib/${library} DIRECTORY)
  install(FILES ${script} DESTINATION ${folder})
endforeach()
