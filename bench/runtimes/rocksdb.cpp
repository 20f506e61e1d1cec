// A point read if `amount` is 1, and otherwise a scan of that many entries. The database is made
// in the current folder, and fits in the block cache.
#include "service.h"

#include <rocksdb/db.h>
#include <string>

namespace {

constexpr uint64_t entries = 20'000;
constexpr size_t valueBytes = 64;

rocksdb::DB *db;

void check(const rocksdb::Status &status) {
  if (!status.ok()) {
    std::fprintf(stderr, "RocksDB: %s\n", status.ToString().c_str());
    std::_Exit(1);
  }
}

std::string key(uint64_t index) {
  return std::to_string(entries * 100 + index);
}

} // namespace

void openService() {
  rocksdb::Options options;
  options.create_if_missing = true;
  options.compression = rocksdb::kNoCompression;
  check(rocksdb::DB::Open(options, "db", &db));
  for (uint64_t index = 0; index < entries; index++)
    check(db->Put({}, key(index), std::string(valueBytes, 'v')));
  check(db->CompactRange({}, nullptr, nullptr));
  serve({.id = 0, .amount = entries, .result = 0});
}

uint64_t serve(const Request &request) {
  const std::string first = key(request.id * 7919 % (entries - request.amount + 1));
  if (request.amount == 1) {
    rocksdb::PinnableSlice value;
    check(db->Get({}, db->DefaultColumnFamily(), first, &value));
    return value.size();
  }
  const std::unique_ptr<rocksdb::Iterator> entry(db->NewIterator({}));
  uint64_t bytes = 0;
  entry->Seek(first);
  for (uint64_t seen = 0; seen < request.amount && entry->Valid(); seen++, entry->Next())
    bytes += entry->value().size();
  check(entry->status());
  return bytes;
}
