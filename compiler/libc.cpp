#include "libc.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace llvm;

namespace nudge {
namespace {

struct Family {
  LibraryFunction Facts;
  StringLiteral Names;
};

constexpr StringLiteral Allocators =
    "malloc calloc realloc reallocarray free cfree free_sized free_aligned_sized aligned_alloc "
    "memalign posix_memalign valloc pvalloc malloc_usable_size malloc_trim mallocx rallocx xallocx "
    "sallocx dallocx sdallocx nallocx mallctl";

constexpr LibraryFunction Allocation = {256, false};

// Costs assume about twenty units a nanosecond. They need only be right to a factor of two or so:
// the runtime corrects a steady error.
constexpr Family Families[] = {
    {{4, false},
     "__errno_location __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc pthread_self abort "
     "__assert_fail __stack_chk_fail _exit"},
    {ShortStringCall,
     "memcpy memmove mempcpy memset memcmp bcmp memchr memrchr strlen strnlen strcmp strncmp "
     "strcpy stpcpy strncpy strchr strrchr __memcpy_chk __memmove_chk __memset_chk __strcpy_chk "
     "tolower toupper floor floorf ceil ceilf trunc truncf round roundf lround rint lrint fmin "
     "fmax "
     "ldexp frexp modf sqrt sqrtf getc getchar fgetc putc putchar fputc pthread_getspecific"},
    {Allocation, Allocators},
    {{256, false},
     "strcat strncat strstr strspn strcspn strpbrk strtok strtok_r strcasecmp strncasecmp strdup "
     "strndup strcoll memmem atoi atol strtol strtoul strtoll strtoull rand rand_r random drand48 "
     "exp expf exp2 exp2f log logf log2 log2f log10 log10f sin sinf cos cosf sincos sincosf fmod "
     "fmodf pthread_mutex_lock pthread_mutex_unlock time sem_wait sem_post"},
    {{512, false},
     "pow powf tan tanf asin asinf acos acosf atan atanf atan2 atan2f sinh cosh tanh tanhf cbrt "
     "hypot erf erfc expm1 log1p lgamma clock_gettime gettimeofday fgets fputs puts fread fwrite "
     "getline getdelim getenv"},
    {{1600, false},
     "printf fprintf sprintf snprintf asprintf vprintf vfprintf vsprintf vsnprintf __printf_chk "
     "__fprintf_chk __sprintf_chk __snprintf_chk __vsnprintf_chk __vfprintf_chk __isoc99_sscanf "
     "__isoc99_fscanf __isoc99_scanf __isoc23_sscanf __isoc23_fscanf __isoc23_scanf atof strtod "
     "strtof strtold strftime localtime localtime_r gmtime gmtime_r mktime "
     "strptime timegm ctime ctime_r asctime vasprintf swprintf vswprintf sscanf fscanf iconv "
     "fnmatch "
     "inet_pton inet_ntop strerror strerror_r mbstowcs wcstombs strxfrm"},
    {{LibraryFunction::SystemCallCost, false},
     "syscall read write pread pread64 pwrite pwrite64 readv writev send sendto sendmsg recv "
     "recvfrom recvmsg lseek lseek64 fcntl fcntl64 ioctl fstat fstat64 close getpid getppid getuid "
     "getrusage clock sched_yield sigprocmask pthread_sigmask epoll_ctl getrandom fflush regexec "
     "dprintf perror preadv pwritev sendmmsg recvmmsg sendfile splice setsockopt getsockopt "
     "shutdown "
     "dup dup2 pipe pipe2 kill tgkill fseek ftell readdir readdir64 eventfd_read eventfd_write "
     "timerfd_settime getcwd isatty flock"},
    {{32000, false},
     "open open64 openat fopen fopen64 fclose stat stat64 lstat access unlink rename mkdir socket "
     "mmap mmap64 munmap mremap mprotect madvise ftruncate ftruncate64 fstatat statx opendir "
     "closedir "
     "readlink realpath mkstemp rmdir remove chmod link symlink bind listen socketpair regcomp "
     "glob "
     "getpwnam getpwuid crypt syslog pthread_create"},
    {{0, true},
     "sleep usleep nanosleep clock_nanosleep thrd_sleep pause sigsuspend sigwait sigtimedwait poll "
     "ppoll __poll_chk select pselect epoll_wait epoll_pwait accept accept4 connect wait waitpid "
     "wait4 waitid system fsync fdatasync getaddrinfo pthread_join pthread_cond_wait "
     "pthread_cond_timedwait pthread_cond_clockwait pthread_barrier_wait pthread_timedjoin_np "
     "sem_timedwait "
     "sem_clockwait cnd_wait cnd_timedwait thrd_join mq_receive mq_timedreceive msgrcv semop "
     "epoll_pwait2 sigwaitinfo pclose msync sync gethostbyname getnameinfo _ZNSt6thread4joinEv "
     "_ZNSt18condition_variable4waitERSt11unique_lockISt5mutexE"},
};

bool isNewOrDelete(StringRef Name) {
  // The global operators, in every overload but those that place an object at a given address.
  bool IsNew = Name.starts_with("_Znwm") || Name.starts_with("_Znam");
  bool IsDelete = Name.starts_with("_ZdlPv") || Name.starts_with("_ZdaPv");
  return (IsNew && Name.drop_front(5) != "Pv") || (IsDelete && Name.drop_front(6) != "S_");
}

} // namespace

std::optional<LibraryFunction> findLibraryFunction(StringRef Name) {
  static const StringMap<LibraryFunction> Table = [] {
    StringMap<LibraryFunction> Result;
    for (const Family &F : Families)
      for (StringRef Member : split(F.Names, ' '))
        Result[Member] = F.Facts;
    return Result;
  }();
  if (auto It = Table.find(Name); It != Table.end())
    return It->second;
  if (isNewOrDelete(Name))
    return Allocation;
  if (Name.starts_with("_ZNSt28__atomic_futex_unsigned_base") && Name.contains("_M_futex_wait"))
    return LibraryFunction{0, true};
  if (Name.starts_with("_ZSt") && Name.contains("__throw_"))
    return LibraryFunction{4, false};
  return std::nullopt;
}

bool isStandardLibrary(StringRef Name) {
  if (!Name.consume_front("_Z"))
    return false;
  Name.consume_front("N");
  Name.consume_front("K");
  return Name.size() > 1 && Name[0] == 'S' && StringRef("tsiod").contains(Name[1]);
}

bool isAllocatorEntry(StringRef Name) {
  for (StringRef Prefix : {"je_", "tc_", "mi_"})
    if (Name.consume_front(Prefix))
      break;
  return isNewOrDelete(Name) || is_contained(split(Allocators, ' '), Name);
}

} // namespace nudge
