#include "system/files.h"

#include <climits>
#include <fcntl.h>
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
  const int64_t host = checked(openat(folderOf(folder), pathAt(call, call[first]).c_str(),
                                      call.asInt(first + 1), call.asInt(first + 2)));
  int descriptor = STDERR_FILENO + 1;
  while (opened.contains(descriptor))
    descriptor++;
  opened[descriptor] = static_cast<int>(host);
  return descriptor;
}

// Standard input gives all that is asked for, so that a run does not depend on how it arrives.
std::string Files::read(int descriptor, uint64_t size) {
  if (descriptor != STDIN_FILENO)
    return readHost(hostOf(descriptor), size);
  while (!input.ended && input.bytes.size() - inputRead < size) {
    const std::string more = readHost(STDIN_FILENO, size);
    input.bytes += more;
    input.ended = more.empty();
  }
  std::string bytes = input.bytes.substr(inputRead, size);
  inputRead += bytes.size();
  return bytes;
}

std::string Files::readAt(int descriptor, uint64_t size, uint64_t offset) const {
  std::string bytes(size, '\0');
  bytes.resize(checked(pread(hostOf(descriptor), bytes.data(), size, static_cast<off_t>(offset))));
  return bytes;
}

int64_t Files::write(int descriptor, const std::string &bytes) {
  if (descriptor != STDOUT_FILENO && descriptor != STDERR_FILENO)
    return checked(::write(hostOf(descriptor), bytes.data(), bytes.size()));
  (descriptor == STDOUT_FILENO ? output : errors) += bytes;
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
