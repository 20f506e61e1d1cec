# LevelDB, by its own build and without a change.
set(LEVELDB_BUILD_TESTS OFF CACHE BOOL "")
set(LEVELDB_BUILD_BENCHMARKS OFF CACHE BOOL "")
set(LEVELDB_INSTALL OFF CACHE BOOL "")
add_subdirectory("${KV_ENGINE_SOURCE}" leveldb EXCLUDE_FROM_ALL SYSTEM)
set_target_properties(leveldb PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(leveldb PRIVATE -w)
