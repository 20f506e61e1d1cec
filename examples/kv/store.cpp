#include "store.h"

#include <stdexcept>

#ifdef KV_ROCKSDB
#include <rocksdb/write_batch.h>
#else
#include <leveldb/write_batch.h>
#endif

namespace kv {
namespace {

void check(const engine::Status &status) {
  if (!status.ok())
    throw std::runtime_error(status.ToString());
}

std::string_view view(const engine::Slice &slice) {
  return {slice.data(), slice.size()};
}

} // namespace

Store::Store(const std::string &folder) {
  engine::Options options;
  options.create_if_missing = true;
  engine::DB *opened = nullptr;
  check(engine::DB::Open(options, folder, &opened));
  db.reset(opened);
}

std::optional<std::string> Store::get(const std::string &key) const {
  std::string value;
  const engine::Status status = db->Get(engine::ReadOptions(), key, &value);
  if (status.IsNotFound())
    return std::nullopt;
  check(status);
  return value;
}

void Store::put(std::span<const std::string> pairs) {
  engine::WriteBatch batch;
  for (size_t i = 0; i + 1 < pairs.size(); i += 2)
    batch.Put(pairs[i], pairs[i + 1]);
  check(db->Write(engine::WriteOptions(), &batch));
}

void Store::erase(const std::string &key) {
  check(db->Delete(engine::WriteOptions(), key));
}

void Store::scan(const std::string &first, const Visit &visit) const {
  const std::unique_ptr<engine::Iterator> entry(db->NewIterator(engine::ReadOptions()));
  entry->Seek(first);
  while (entry->Valid() && visit(view(entry->key()), view(entry->value())))
    entry->Next();
  check(entry->status());
}

} // namespace kv
