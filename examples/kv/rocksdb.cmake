# RocksDB, without a change. Its own build compiles some 330 files one by one. This takes those
# that DB::Open needs and compiles them in batches, in a fraction of the time.
file(READ "${KV_ENGINE_SOURCE}/src.mk" listing)
string(REGEX MATCH "\nLIB_SOURCES =[^=]*" listing "${listing}")
string(REGEX MATCHALL "[a-z0-9_/]+\\.cc" sources "${listing}")

set(utilities ${sources})
list(FILTER utilities INCLUDE REGEX "^utilities/(cassandra/(format|merge)|compaction_filters|\
counted_fs|env_timed|merge_operators|object_registry|table_properties|trace/replayer|\
transactions/snapshot_checker|wal_filter)")
list(FILTER sources EXCLUDE REGEX "^(utilities|tools|test_util|port/win)/|build_version|\
^db/(c|experimental|repair)\\.cc|compacted_db_impl|db_impl_(debug|readonly|secondary)|\
(clock|fast_lru)_cache|sst_file_(dumper|reader)|adaptive_table")
list(APPEND sources ${utilities})
list(TRANSFORM sources PREPEND "${KV_ENGINE_SOURCE}/")

set(GIT_MOD 0)
configure_file("${KV_ENGINE_SOURCE}/util/build_version.cc.in" build_version.cc @ONLY)

add_library(rocksdb STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/build_version.cc)
set_target_properties(rocksdb PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 56)
target_include_directories(rocksdb SYSTEM PUBLIC "${KV_ENGINE_SOURCE}/include"
  PRIVATE "${KV_ENGINE_SOURCE}")
target_compile_definitions(rocksdb PRIVATE OS_LINUX ROCKSDB_PLATFORM_POSIX ROCKSDB_LIB_IO_POSIX)
target_compile_options(rocksdb PRIVATE -w -ffunction-sections -fdata-sections)
# Only code that nothing calls refers to the files that are left out.
target_link_options(rocksdb INTERFACE -fuse-ld=lld LINKER:--gc-sections)
