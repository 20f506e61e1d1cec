// Parses, edits and writes JSON with a library made of templates and standard containers.
#include "workload.h"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <map>
#include <string>

namespace {

using nlohmann::json;

constexpr int users = 6000;
std::string input;
std::string output;

json makeUser(int id) {
  json tags = json::array();
  for (uint32_t count = random_below(8); count > 0; count--)
    tags.push_back(random_word());
  return {{"id", id},
          {"name", random_word()},
          {"active", random_below(4) != 0},
          {"score", random_below(100000) / 100.0},
          {"address", {{"city", random_word()}, {"number", random_below(200)}}},
          {"tags", tags}};
}

} // namespace

void workload_setup() {
  json document = json::array();
  for (int id = 0; id < users; id++)
    document.push_back(makeUser(id));
  input = document.dump(2);
}

void workload_run() {
  json document = json::parse(input);
  std::map<std::string, int> tagCounts;
  for (const json &user : document)
    for (const json &tag : user.at("tags"))
      tagCounts[tag.get<std::string>()]++;
  std::sort(document.begin(), document.end(),
            [](const json &a, const json &b) { return a.at("score") < b.at("score"); });
  document.push_back(tagCounts);
  output = document.dump();
}

uint64_t workload_checksum() {
  return hash_bytes(output.data(), output.size());
}
