// Reads and scans a compacted database, and writes to a new one, both in memory. Nothing that is
// timed needs LevelDB's background thread.
#include "workload.h"

#include <helpers/memenv/memenv.h>
#include <leveldb/db.h>
#include <leveldb/env.h>
#include <leveldb/filter_policy.h>

#include <memory>
#include <string>
#include <vector>

namespace {

constexpr size_t records = 30000;
constexpr size_t writes = 12000;
constexpr size_t reads = 12000;
constexpr size_t valueBytes = 100;

std::vector<std::string> keys;
const char *values;
leveldb::Options *options;
leveldb::DB *archive;
uint64_t checksum;

void check(const leveldb::Status &status) {
  if (!status.ok())
    fail(status.ToString().c_str());
}

leveldb::DB *create(const std::string &name, size_t count) {
  leveldb::DB *db = nullptr;
  check(leveldb::DB::Open(*options, name, &db));
  for (size_t i = 0; i < count; i++)
    check(db->Put({}, keys[i], {values + i * valueBytes, valueBytes}));
  return db;
}

void readAndScan(leveldb::DB &db) {
  std::string value;
  for (size_t i = 0; i < reads; i++)
    if (db.Get({}, keys[i * 7919 % keys.size()], &value).ok())
      checksum += value.back();
  const std::unique_ptr<leveldb::Iterator> cursor(db.NewIterator({}));
  for (cursor->SeekToFirst(); cursor->Valid(); cursor->Next())
    checksum = checksum * 31 + cursor->key().size() + cursor->value()[0];
  check(cursor->status());
}

} // namespace

void workload_setup() {
  // The last tenth of the keys are never written.
  for (size_t i = 0; i < records + records / 9; i++) {
    const std::string user = random_word();
    keys.push_back("user/" + user + "/" + std::to_string(random_below(1000000)));
  }
  values = random_text(records * valueBytes);
  options = new leveldb::Options;
  options->env = leveldb::NewMemEnv(leveldb::Env::Default());
  options->filter_policy = leveldb::NewBloomFilterPolicy(10);
  options->create_if_missing = true;
  archive = create("/archive", records);
  archive->CompactRange(nullptr, nullptr);
}

void workload_run() {
  checksum = 0;
  readAndScan(*archive);
  readAndScan(*std::unique_ptr<leveldb::DB>(create("/recent", writes)));
  check(leveldb::DestroyDB("/recent", *options));
}

uint64_t workload_checksum() {
  return checksum;
}
