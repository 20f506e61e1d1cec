# A project of its own, built as any user's would be: with nudge-cc and nudge-c++ as its compilers.
# `make kv` in nudge's root fetches the engine's source and runs this.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Flags of a release build")
project(nudge-kv LANGUAGES C CXX)

set(KV_ENGINE leveldb CACHE STRING "leveldb or rocksdb")
set(KV_ENGINE_SOURCE "" CACHE PATH "The engine's source tree")
if(NOT KV_ENGINE MATCHES "^(leveldb|rocksdb)$")
  message(FATAL_ERROR "KV_ENGINE is leveldb or rocksdb, not '${KV_ENGINE}'")
endif()
if(NOT EXISTS "${KV_ENGINE_SOURCE}/include/${KV_ENGINE}/db.h")
  message(FATAL_ERROR "KV_ENGINE_SOURCE, '${KV_ENGINE_SOURCE}', is not ${KV_ENGINE}'s source tree")
endif()

set(CMAKE_CXX_STANDARD 17)
include(${KV_ENGINE}.cmake)

add_executable(nudge-kv commands.cpp main.cpp resp.cpp store.cpp)
target_compile_features(nudge-kv PRIVATE cxx_std_20)
target_compile_options(nudge-kv PRIVATE -Wall -Wextra)
target_compile_definitions(nudge-kv PRIVATE $<$<STREQUAL:${KV_ENGINE},rocksdb>:KV_ROCKSDB>)
target_link_libraries(nudge-kv PRIVATE ${KV_ENGINE})
