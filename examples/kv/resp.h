// RESP2, the protocol of Redis: reading commands, and writing replies.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kv {

using Command = std::vector<std::string>;

// The client broke the protocol or a limit, so what follows on its connection has no meaning.
struct ProtocolError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

std::optional<int64_t> parseInteger(std::string_view text);

class Reader {
public:
  // Waits for input, stores some, and returns how much: zero at the end.
  using Receive = std::function<size_t(std::span<char>)>;

  explicit Reader(Receive receive) : receive(std::move(receive)) {}

  // Returns the next command, which has at least one word, or nothing once the input has ended.
  // Takes arrays of bulk strings, and lines of words. Throws ProtocolError.
  std::optional<Command> next();

private:
  bool fill();
  std::optional<std::string> line();
  std::optional<Command> array(size_t count);

  Receive receive;
  std::string buffer;
  size_t start = 0; // Of what has not been read.
};

struct Replies {
  void status(std::string_view text);
  void error(std::string_view text);
  void integer(int64_t value);
  void bulk(std::optional<std::string_view> value);
  // The header alone: the next `count` replies are the elements.
  void array(size_t count);

  std::string bytes;
};

} // namespace kv
