#include "config.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <fstream>

namespace nudge::sim {
namespace {

struct Parameter {
  const char *name;
  uint64_t Config::*field;
  uint64_t least;
  uint64_t most;
  const char *meaning;
};

#define NUDGE_SIM_ROW(name, initial, least, most, meaning)                                         \
  Parameter{#name, &Config::name, least, most, meaning},
constexpr std::array parameters{NUDGE_SIM_PARAMETERS(NUDGE_SIM_ROW)};

constexpr std::string_view byteOrderMark = "\xef\xbb\xbf";

std::string trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(blanks) + 1));
}

void checkCache(const std::string &name, uint64_t kib, uint64_t ways) {
  const uint64_t lines = kib * 1024 / lineBytes;
  if (lines % ways != 0 || !std::has_single_bit(lines / ways))
    throw Error("bad configuration: " + name + "_kib and " + name +
                "_ways must give a number of sets that is a power of two");
}

} // namespace

void Config::assign(std::string_view assignment, const std::string &place) {
  const size_t equals = assignment.find('=');
  if (equals == std::string_view::npos)
    throw Error(place + ": expected 'name = value', not '" + trim(assignment) + "'");
  const std::string name = trim(assignment.substr(0, equals));
  const std::string digits = trim(assignment.substr(equals + 1));
  const auto *parameter = std::ranges::find(parameters, name, &Parameter::name);
  if (parameter == parameters.end())
    throw Error(place + ": unknown parameter '" + name + "'; --print-config lists them");

  uint64_t value = 0;
  const char *end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, value);
  if (error != std::errc() || stop != end || value < parameter->least || value > parameter->most)
    throw Error(place + ": " + name +
                format(" must be a whole number from %lu to %lu, not '", parameter->least,
                       parameter->most) +
                digits + "'");
  this->*parameter->field = value;
}

void Config::read(const std::string &path) {
  std::ifstream file(path);
  std::string line;
  for (unsigned number = 1; std::getline(file, line); number++) {
    if (line.find('\0') != std::string::npos)
      throw Error("'" + path + "' is not plain text; save it as UTF-8");
    if (line.starts_with(byteOrderMark))
      line.erase(0, byteOrderMark.size());
    if (line = trim(line.substr(0, line.find('#'))); !line.empty())
      assign(line, path + format(":%u", number));
  }
  if (!file.eof())
    throw Error("cannot read '" + path + "': " + std::strerror(errno));
}

void Config::check() const {
  checkCache("l1i", l1i_kib, l1i_ways);
  checkCache("l1d", l1d_kib, l1d_ways);
  checkCache("l2", l2_kib, l2_ways);
  if (l2_latency < l1_latency || std::min(memory_latency, transfer_latency) < l2_latency)
    throw Error("bad configuration: l2_latency must be at least l1_latency, and at most "
                "memory_latency and transfer_latency");
}

std::string Config::text() const {
  std::string text;
  for (const Parameter &parameter : parameters)
    text +=
        format("%-20s = %-8lu # %s\n", parameter.name, this->*parameter.field, parameter.meaning);
  return text;
}

Cycle Config::cyclesIn(uint64_t ns) const {
  return static_cast<Cycle>(
      std::min<__uint128_t>((__uint128_t{ns} * frequency_mhz + 999) / 1000, farthest));
}

uint64_t Config::nanosecondsIn(Cycle cycles) const {
  return static_cast<uint64_t>(__uint128_t{cycles} * 1000 / frequency_mhz);
}

} // namespace nudge::sim
