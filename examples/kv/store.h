// An ordered store of strings, on LevelDB or RocksDB. Any number of tasks may use it at once.
// Failures of the engine are thrown as std::runtime_error.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#ifdef KV_ROCKSDB
#include <rocksdb/db.h>
namespace engine = rocksdb;
#else
#include <leveldb/db.h>
namespace engine = leveldb;
#endif

namespace kv {

class Store {
public:
  // Makes the folder if it is missing.
  explicit Store(const std::string &folder);

  std::optional<std::string> get(const std::string &key) const;
  // Writes each key and the value after it, all or none.
  void put(std::span<const std::string> pairs);
  void erase(const std::string &key);

  // Visits a snapshot of the entries in order, from `first` on, for as long as `visit` says true.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;
  void scan(const std::string &first, const Visit &visit) const;

private:
  std::unique_ptr<engine::DB> db;
};

} // namespace kv
