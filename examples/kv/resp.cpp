#include "resp.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <sstream>

namespace kv {
namespace {

constexpr size_t maxLineBytes = 64 << 10;
constexpr size_t maxWords = 64 << 10;
constexpr size_t maxCommandBytes = 16 << 20;
constexpr std::string_view lineEnd = "\r\n";

// Reads the number after a header's type byte.
size_t length(std::string_view header, size_t limit, const char *excess) {
  const auto value = parseInteger(header.substr(1));
  if (!value || *value < 0)
    throw ProtocolError("invalid length");
  if (static_cast<size_t>(*value) > limit)
    throw ProtocolError(excess);
  return *value;
}

Command split(const std::string &line) {
  std::istringstream words(line);
  return {std::istream_iterator<std::string>(words), {}};
}

} // namespace

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || rest != text.end())
    return std::nullopt;
  return value;
}

bool Reader::fill() {
  buffer.erase(0, start);
  start = 0;
  std::array<char, 16 << 10> chunk;
  const size_t size = receive(chunk);
  buffer.append(chunk.data(), size);
  return size != 0;
}

std::optional<std::string> Reader::line() {
  for (;;) {
    const size_t end = buffer.find('\n', start);
    if (std::min(end, buffer.size()) - start > maxLineBytes)
      throw ProtocolError("a line is longer than 64 KiB");
    if (end != std::string::npos) {
      std::string text = buffer.substr(start, end - start);
      start = end + 1;
      if (text.ends_with('\r'))
        text.pop_back();
      return text;
    }
    if (!fill())
      return std::nullopt;
  }
}

std::optional<Command> Reader::array(size_t count) {
  Command command;
  size_t room = maxCommandBytes;
  while (command.size() < count) {
    const auto header = line();
    if (!header)
      return std::nullopt;
    if (!header->starts_with('$'))
      throw ProtocolError("expected '$'");
    const size_t size = length(*header, room, "a command is larger than 16 MiB");
    room -= size;
    while (buffer.size() - start < size + lineEnd.size())
      if (!fill())
        return std::nullopt;
    if (buffer.compare(start + size, lineEnd.size(), lineEnd) != 0)
      throw ProtocolError("a string is longer than its length says");
    command.emplace_back(buffer, start, size);
    start += size + lineEnd.size();
  }
  return command;
}

std::optional<Command> Reader::next() {
  while (const auto first = line()) {
    auto command = first->starts_with('*')
                       ? array(length(*first, maxWords, "a command has more than 65536 words"))
                       : split(*first);
    if (!command || !command->empty())
      return command;
  }
  return std::nullopt;
}

void Replies::status(std::string_view text) {
  bytes.append("+").append(text).append(lineEnd);
}

void Replies::error(std::string_view text) {
  // The text may quote the client, and a line break in it would start another reply.
  bytes.append("-ERR ");
  std::ranges::replace_copy_if(
      text, std::back_inserter(bytes), [](unsigned char c) { return c < ' '; }, ' ');
  bytes.append(lineEnd);
}

void Replies::integer(int64_t value) {
  bytes.append(":").append(std::to_string(value)).append(lineEnd);
}

void Replies::bulk(std::optional<std::string_view> value) {
  if (value)
    bytes.append("$").append(std::to_string(value->size())).append(lineEnd).append(*value);
  else
    bytes.append("$-1");
  bytes.append(lineEnd);
}

void Replies::array(size_t count) {
  bytes.append("*").append(std::to_string(count)).append(lineEnd);
}

} // namespace kv
