// The commands. They are plain sequential code: a scan has no yield in it, however long it is.
#include "commands.h"

#include <algorithm>
#include <cctype>
#include <fnmatch.h>
#include <map>
#include <mutex>

namespace kv {
namespace {

using Arguments = std::span<const std::string>;

constexpr size_t unlimited = SIZE_MAX;
constexpr size_t maxReplyBytes = 64 << 20;
constexpr size_t maxQuotedBytes = 64;

std::string lower(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
  return text;
}

// An array reply whose length is known only at the end.
class List {
public:
  void add(std::optional<std::string_view> value) {
    elements.bulk(value);
    count++;
    if (elements.bytes.size() > maxReplyBytes)
      throw std::runtime_error("the reply is larger than 64 MiB");
  }

  void finish(Replies &replies) const {
    replies.array(count);
    replies.bytes += elements.bytes;
  }

private:
  Replies elements;
  size_t count = 0;
};

void ping(Store &, Arguments words, Replies &replies) {
  if (words.empty())
    replies.status("PONG");
  else
    replies.bulk(words[0]);
}

void get(Store &store, Arguments words, Replies &replies) {
  replies.bulk(store.get(words[0]));
}

void getMany(Store &store, Arguments words, Replies &replies) {
  List values;
  for (const std::string &key : words)
    values.add(store.get(key));
  values.finish(replies);
}

void set(Store &store, Arguments words, Replies &replies) {
  if (words.size() % 2 != 0)
    throw std::runtime_error("a key has no value");
  store.put(words);
  replies.status("OK");
}

void exists(Store &store, Arguments words, Replies &replies) {
  replies.integer(
      std::ranges::count_if(words, [&](const auto &key) { return store.get(key).has_value(); }));
}

void erase(Store &store, Arguments words, Replies &replies) {
  // Two clients must not both be told that they removed one key. This suspends only the task.
  static std::mutex erasing;
  const std::lock_guard guard(erasing);
  int64_t erased = 0;
  for (const std::string &key : words)
    if (store.get(key)) {
      store.erase(key);
      erased++;
    }
  replies.integer(erased);
}

// RANGE first end [limit]: the keys from `first` and before `end`, each followed by its value.
void range(Store &store, Arguments words, Replies &replies) {
  const auto limit = words.size() > 2 ? parseInteger(words[2]) : INT64_MAX;
  if (!limit || *limit < 0)
    throw std::runtime_error("value is not an integer or out of range");
  int64_t left = *limit;
  List entries;
  store.scan(words[0], [&](std::string_view key, std::string_view value) {
    if (left-- == 0 || key >= words[1])
      return false;
    entries.add(key);
    entries.add(value);
    return true;
  });
  entries.finish(replies);
}

void keys(Store &store, Arguments words, Replies &replies) {
  const std::string &pattern = words[0];
  const std::string prefix = pattern.substr(0, pattern.find_first_of("*?[\\"));
  List found;
  store.scan(prefix, [&](std::string_view key, std::string_view) {
    if (!key.starts_with(prefix))
      return false;
    if (fnmatch(pattern.c_str(), std::string(key).c_str(), 0) == 0)
      found.add(key);
    return true;
  });
  found.finish(replies);
}

void size(Store &store, Arguments, Replies &replies) {
  int64_t count = 0;
  store.scan("", [&](std::string_view, std::string_view) { return ++count; });
  replies.integer(count);
}

// redis-benchmark asks for these two settings before it starts.
void config(Store &, Arguments words, Replies &replies) {
  if (lower(words[0]) != "get")
    throw std::runtime_error("only CONFIG GET is supported");
  const std::string name = lower(words[1]);
  List setting;
  if (name == "save" || name == "appendonly") {
    setting.add(name);
    setting.add(name == "save" ? "" : "yes");
  }
  setting.finish(replies);
}

struct Definition {
  size_t leastArguments;
  size_t mostArguments;
  void (*run)(Store &, Arguments, Replies &);
};

void dispatch(Store &store, const Command &command, Replies &replies) {
  static const std::map<std::string, Definition> definitions = {
      {"config", {2, 2, config}},
      {"dbsize", {0, 0, size}},
      {"del", {1, unlimited, erase}},
      {"echo", {1, 1, ping}},
      {"exists", {1, unlimited, exists}},
      {"get", {1, 1, get}},
      {"keys", {1, 1, keys}},
      {"mget", {1, unlimited, getMany}},
      {"mset", {2, unlimited, set}},
      {"ping", {0, 1, ping}},
      {"range", {2, 3, range}},
      {"set", {2, 2, set}},
  };
  const std::string name = lower(command[0].substr(0, maxQuotedBytes));
  const auto found = definitions.find(name);
  if (found == definitions.end())
    throw std::runtime_error("unknown command '" + name + "'");
  const Definition &definition = found->second;
  const Arguments words = Arguments(command).subspan(1);
  if (words.size() < definition.leastArguments || words.size() > definition.mostArguments)
    throw std::runtime_error("wrong number of arguments for '" + name + "' command");
  definition.run(store, words, replies);
}

} // namespace

void execute(Store &store, const Command &command, Replies &replies) {
  try {
    dispatch(store, command, replies);
  } catch (const std::runtime_error &error) {
    replies.error(error.what());
  }
}

} // namespace kv
