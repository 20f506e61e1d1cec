#include "system/files.h"

#include <climits>
#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

namespace nudge::sim {
namespace {

bool isStandard(int descriptor) {
  return descriptor >= 0 && descriptor <= STDERR_FILENO;
}

int64_t checked(int64_t result) {
  if (result < 0)
    throw CallFailure{errno};
  return result;
}

std::string pathAt(const Call &call, uint64_t address) {
  std::string path;
  while (const char next = call.read<char>(address + path.size()))
    path += next;
  return path;
}

std::string readHost(int descriptor, uint64_t size) {
  std::string bytes(size, '\0');
  bytes.resize(checked(::read(descriptor, bytes.data(), size)));
  return bytes;
}

int64_t fileWith(const std::string &contents) {
  const int host = static_cast<int>(checked(memfd_create("nudge-sim", 0)));
  checked(pwrite(host, contents.data(), contents.size(), 0));
  return host;
}

// Rust's start-up asks only whether the standard streams are open.
Answer pollStreams(const Call &call) {
  for (uint64_t i = 0; i < call[1]; i++)
    if (const auto watch = call.read<pollfd>(call[0] + i * sizeof(pollfd));
        !isStandard(watch.fd) || watch.events != 0 || watch.revents != 0)
      return std::nullopt;
  return call.asInt(2) == 0 ? Answer(0) : std::nullopt;
}

} // namespace

Files::~Files() {
  for (const auto &[descriptor, host] : opened)
    close(host);
}

int Files::hostOf(int descriptor) const {
  const auto found = opened.find(descriptor);
  if (found == opened.end())
    throw CallFailure{isStandard(descriptor) ? ESPIPE : EBADF};
  return found->second;
}

int Files::folderOf(int descriptor) const {
  return descriptor == AT_FDCWD ? descriptor : hostOf(descriptor);
}

// The path, the flags and the mode are the arguments from `first` on.
int64_t Files::open(const Call &call, int folder, size_t first) {
  const std::string path = pathAt(call, call[first]);
  constexpr std::array streams{"/dev/stdin", "/dev/stdout", "/dev/stderr"};
  if (const auto *stream = std::ranges::find(streams, path); stream != streams.end())
    return stream - streams.begin();
  if (path == "/sys/devices/system/cpu/online" || path == "/sys/devices/system/cpu/possible")
    return adopt(fileWith(format("0-%lu\n", machine.config.cores - 1)));
  const int64_t descriptor = adopt(checked(
      openat(folderOf(folder), path.c_str(), call.asInt(first + 1), call.asInt(first + 2))));
  if (path == "/dev/random" || path == "/dev/urandom")
    seeded.insert(static_cast<int>(descriptor));
  return descriptor;
}

int64_t Files::adopt(int64_t host) {
  int descriptor = STDERR_FILENO + 1;
  while (opened.contains(descriptor))
    descriptor++;
  opened[descriptor] = static_cast<int>(host);
  return descriptor;
}

int64_t Files::control(const Call &call) const {
  const int descriptor = call.asInt(0);
  const int command = call.asInt(1);
  if (command != F_GETFD && command != F_SETFD && command != F_GETFL && command != F_SETFL)
    throw Unsupported{format(" with command %d", command)};
  if (!isStandard(descriptor))
    return checked(fcntl(hostOf(descriptor), command, call.asInt(2)));
  return command == F_GETFL && descriptor != STDIN_FILENO ? O_WRONLY : 0;
}

// Gives all that is asked for, so that a run does not depend on how it arrives. A terminal gives a
// line, since its user waits for the answer.
std::string Files::readInput(uint64_t size) {
  const bool byLines = isatty(STDIN_FILENO);
  for (;;) {
    if (const size_t end = byLines ? input.bytes.find('\n', inputRead) : std::string::npos;
        end != std::string::npos)
      size = std::min(size, end + 1 - inputRead);
    if (input.ended || input.bytes.size() - inputRead >= size)
      break;
    const std::string more = readHost(STDIN_FILENO, size);
    input.bytes += more;
    input.ended = more.empty();
  }
  std::string bytes = input.bytes.substr(inputRead, size);
  inputRead += bytes.size();
  return bytes;
}

std::string Files::read(int descriptor, uint64_t size) {
  if (descriptor == STDIN_FILENO)
    return readInput(size);
  return seeded.contains(descriptor) ? machine.random.bytes(size)
                                     : readHost(hostOf(descriptor), size);
}

std::string Files::readAt(int descriptor, uint64_t size, uint64_t offset) const {
  std::string bytes(size, '\0');
  bytes.resize(checked(pread(hostOf(descriptor), bytes.data(), size, static_cast<off_t>(offset))));
  return bytes;
}

int64_t Files::write(int descriptor, const std::string &bytes) {
  if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO)
    return checked(::write(hostOf(descriptor), bytes.data(), bytes.size()));
  (descriptor == STDOUT_FILENO ? output : errors).add(bytes);
  return std::ssize(bytes);
}

int64_t Files::writeVector(const Call &call) {
  if (call[2] > IOV_MAX)
    return -EINVAL;
  std::string bytes;
  for (uint64_t i = 0; i < call[2]; i++)
    bytes += call.readBytes(call.read<Span>(call[1] + i * sizeof(iovec)));
  return write(call.asInt(0), bytes);
}

int64_t Files::status(const Call &call, int descriptor, const std::string &path, int flags,
                      uint64_t to) {
  struct stat found{};
  if (path.empty() && isStandard(descriptor))
    found.st_mode = S_IFIFO | S_IRUSR | S_IWUSR;
  else
    checked(fstatat(folderOf(descriptor), path.c_str(), &found, flags));
  found.st_blksize = pageBytes;
  return call.write(to, found);
}

Answer Files::handle(const Call &call) {
  const int descriptor = call.asInt(0);
  switch (call.number) {
  case SYS_open:
    return open(call, AT_FDCWD, 0);
  case SYS_openat:
    return open(call, descriptor, 1);
  case SYS_close:
    seeded.erase(descriptor);
    if (const auto file = opened.extract(descriptor))
      return checked(close(file.mapped()));
    return isStandard(descriptor) ? 0 : -EBADF;
  case SYS_read:
    call.require({call[1], call[2]}, PROT_WRITE);
    return call.writeBytes(call[1], read(descriptor, call[2]));
  case SYS_pread64:
    call.require({call[1], call[2]}, PROT_WRITE);
    return call.writeBytes(call[1], readAt(descriptor, call[2], call[3]));
  case SYS_write:
    return write(descriptor, call.readBytes({call[1], call[2]}));
  case SYS_writev:
    return writeVector(call);
  case SYS_lseek:
    return checked(lseek(hostOf(descriptor), static_cast<off_t>(call[1]), call.asInt(2)));
  case SYS_fstat:
    return status(call, descriptor, "", AT_EMPTY_PATH, call[1]);
  case SYS_newfstatat:
    return status(call, descriptor, pathAt(call, call[1]), call.asInt(3), call[2]);
  case SYS_fcntl:
    return control(call);
  case SYS_poll:
    return pollStreams(call);
  case SYS_access:
    return checked(access(pathAt(call, call[0]).c_str(), call.asInt(1)));
  case SYS_unlink:
    return checked(unlink(pathAt(call, call[0]).c_str()));
  case SYS_rename:
    return checked(rename(pathAt(call, call[0]).c_str(), pathAt(call, call[1]).c_str()));
  case SYS_getcwd: {
    std::string path(std::min<uint64_t>(call[1], PATH_MAX), '\0');
    path.resize(checked(syscall(SYS_getcwd, path.data(), path.size())));
    return call.writeBytes(call[0], path);
  }
  case SYS_statx: // Its callers fall back on newfstatat.
    return -ENOSYS;
  case SYS_ioctl:
    return -ENOTTY;
  case SYS_readlink:
  case SYS_readlinkat:
    // glibc asks this as it starts, and can do without.
    if (pathAt(call, call[call.number == SYS_readlinkat]) == "/proc/self/exe")
      return -ENOENT;
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

} // namespace nudge::sim
