add_subdirectory(common)
add_subdirectory(cc)
add_subdirectory(doctor)
add_subdirectory(nudge)
