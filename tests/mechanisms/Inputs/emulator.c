/*
 * Intel's user interrupts in software, for a program that links or preloads this library.
 *
 * The five instructions raise SIGILL, and a seccomp filter turns Intel's system calls into SIGSYS
 * before the kernel sees them. SIGWINCH stands for the notification. Delivery follows Intel's
 * manual, and the calls follow the patches for Linux 6.0.
 *
 * It is built as one file, with one of the runtime's: an interrupt must not disturb a system call.
 */
// TIDY: -D_GNU_SOURCE -Iruntime -Iruntime/arch/x86_64
#include "arch.h"
#include "mechanism/restart.c" /* NOLINT(bugprone-suspicious-include) */

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_CALL = 471, LAST_CALL = 476, TARGETS = 256, RED_ZONE = 128 };
enum { CARRY = 1, ARITHMETIC_FLAGS = 0x8d5, TRAP_FLAG = 0x100, RESUME_FLAG = 0x10000 };
/* Each instruction takes microseconds here, and the receiver must have time for work of its own. */
enum { SEND_NS = 10000 };

/* By kernel thread, since the thread pointer changes with the task. */
static struct receiver {
  greg_t handler;
  uint64_t vector;
  _Atomic pid_t thread;
  _Atomic int vector_fd;
  bool enabled; /* UIF */
  atomic_bool posted;
} receivers[TARGETS];

static _Atomic(struct receiver *) targets[TARGETS];
static _Atomic pid_t sender;

static void fault(const char *what) {
  dprintf(STDERR_FILENO, "emulator: %s\n", what);
  abort();
}

static struct receiver *own_receiver(void) {
  pid_t thread = gettid();
  for (int i = 0; i < TARGETS; i++)
    if (receivers[i].thread == thread)
      return &receivers[i];
  return NULL;
}

/* A handler's frame is in the way on the signal stack, so the interrupt stays posted there. */
static void deliver_if_posted(struct receiver *self, ucontext_t *context) {
  greg_t *registers = context->uc_mcontext.gregs;
  uintptr_t depth = (uintptr_t)registers[REG_RSP] - (uintptr_t)context->uc_stack.ss_sp;
  if (!self || !self->enabled || depth < context->uc_stack.ss_size ||
      !atomic_exchange(&self->posted, false))
    return;
  greg_t *stack = (greg_t *)((registers[REG_RSP] - RED_ZONE) & -16);
  *--stack = registers[REG_RSP];
  *--stack = registers[REG_EFL];
  *--stack = registers[REG_RIP];
  *--stack = (greg_t)self->vector;
  registers[REG_RSP] = (greg_t)stack;
  registers[REG_RIP] = self->handler;
  registers[REG_EFL] &= ~(TRAP_FLAG | RESUME_FLAG);
  self->enabled = false;
}

static void on_notification(int number, siginfo_t *info, void *context) {
  (void)number;
  (void)info;
  nudge_rewind_call(((ucontext_t *)context)->uc_mcontext.gregs);
  deliver_if_posted(own_receiver(), context);
}

static uint64_t now_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return ((uint64_t)now.tv_sec * 1000000000) + (uint64_t)now.tv_nsec;
}

static bool is_running(pid_t thread) {
  char text[64];
  (void)snprintf(text, sizeof text, "/proc/self/task/%d/stat", thread);
  int fd = open(text, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return true;
  ssize_t bytes = read(fd, text, sizeof text);
  close(fd);
  return bytes > 0 && memmem(text, (size_t)bytes, ") R", 3);
}

static void send_to(uint64_t index) {
  struct receiver *target = index < TARGETS ? targets[index] : NULL;
  if (!target || sender != gettid())
    fault("senduipi has no such target");
  for (uint64_t end = now_ns() + SEND_NS; now_ns() < end;)
    ;
  target->posted = true;
  if (is_running(target->thread))
    tgkill(getpid(), target->thread, SIGWINCH);
}

/* Returns false if the instruction is not senduipi. */
static bool emulate_send(const uint8_t *code, greg_t *registers) {
  static const int by_number[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                  REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                  REG_R12, REG_R13, REG_R14, REG_R15};
  int rex = (code[1] & 0xf0) == 0x40;
  const uint8_t *opcode = code + 1 + rex;
  if (code[0] != 0xf3 || opcode[0] != 0x0f || opcode[1] != 0xc7 || (opcode[2] & 0xf8) != 0xf0)
    return false;
  send_to((uint64_t)registers[by_number[(opcode[2] & 7) + (rex && code[1] & 1 ? 8 : 0)]]);
  registers[REG_RIP] += 4 + rex;
  return true;
}

static void on_illegal(int number, siginfo_t *info, void *context) {
  enum { UIRET = 0xec, TESTUI, CLUI, STUI };
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  const uint8_t *code = info->si_addr;
  if (emulate_send(code, registers))
    return;
  struct receiver *self = own_receiver();
  if (memcmp(code, "\xf3\x0f\x01", 3) != 0 || code[3] < UIRET || code[3] > STUI || !self) {
    (void)signal(number, SIG_DFL);
    return;
  }
  registers[REG_RIP] += 4;
  if (code[3] == UIRET) {
    const greg_t *stack = (const greg_t *)registers[REG_RSP];
    registers[REG_RIP] = stack[0];
    registers[REG_EFL] = stack[1];
    registers[REG_RSP] = stack[2];
  }
  if (code[3] == TESTUI)
    registers[REG_EFL] = (registers[REG_EFL] & ~ARITHMETIC_FLAGS) | (self->enabled ? CARRY : 0);
  else
    self->enabled = code[3] != CLUI;
  deliver_if_posted(self, context);
}

static long register_handler(greg_t handler) {
  for (struct receiver *slot = receivers; slot < receivers + TARGETS; slot++)
    if (atomic_compare_exchange_strong(&slot->thread, &(pid_t){0}, gettid())) {
      slot->handler = handler;
      slot->enabled = slot->posted = false;
      return 0;
    }
  return -ENOMEM;
}

static long register_sender(int fd) {
  struct receiver *target = receivers;
  while (target < receivers + TARGETS && !(target->thread && target->vector_fd == fd))
    target++;
  if (target == receivers + TARGETS)
    return -EBADF;
  sender = gettid();
  for (int i = 0; i < TARGETS; i++)
    if (atomic_compare_exchange_strong(&targets[i], &(struct receiver *){NULL}, target))
      return i;
  return -ENOSPC;
}

static long emulate_call(int number, greg_t argument) {
  enum { REGISTER_HANDLER, UNREGISTER_HANDLER, VECTOR_FD, REGISTER_SENDER, UNREGISTER_SENDER };
  struct receiver *self = own_receiver();
  switch (number - FIRST_CALL) {
  case REGISTER_HANDLER:
    return self ? -EBUSY : register_handler(argument);
  case UNREGISTER_HANDLER:
    if (!self || argument)
      return -EINVAL;
    self->vector_fd = -1;
    self->thread = 0;
    return 0;
  case VECTOR_FD:
    if (!self)
      return -EINVAL;
    self->vector = (uint64_t)argument;
    return self->vector_fd = (int)nudge_arch_syscall(SYS_eventfd2, 0, EFD_CLOEXEC, 0, 0, 0, 0);
  case REGISTER_SENDER:
    return register_sender((int)argument);
  case UNREGISTER_SENDER:
    return (uint64_t)argument < TARGETS && atomic_exchange(&targets[argument], NULL) ? 0 : -EINVAL;
  default:
    return -ENOSYS;
  }
}

static void on_call(int number, siginfo_t *info, void *context) {
  (void)number;
  greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
  if (getenv("UINTR_ABSENT"))
    fault("the program made one of Intel's calls on a kernel without them");
  registers[REG_RAX] =
      registers[REG_RSI] ? -EINVAL : emulate_call(info->si_syscall, registers[REG_RDI]);
}

/* UINTR_ABSENT is "cpu" or "kernel", to leave that one as it would be without the patches. */
static bool is_absent(const char *part) {
  const char *absent = getenv("UINTR_ABSENT");
  return absent && strcmp(absent, part) == 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
FILE *fopen(const char *path, const char *mode) {
  static char with[] = "processor\t: 0\nflags\t\t: fpu avx512_vp2intersect uintr md_clear\n";
  static char without[] = "processor\t: 0\nflags\t\t: fpu nouintr uintr2 longer_uintr\n";
  char *text = is_absent("cpu") ? without : with;
  if (strcmp(path, "/proc/cpuinfo") == 0)
    return fmemopen(text, strlen(text), "r");
  return ((FILE * (*)(const char *, const char *)) dlsym(RTLD_NEXT, "fopen"))(path, mode);
}

int uname(struct utsname *system) {
  nudge_arch_syscall(SYS_uname, (long)system, 0, 0, 0, 0, 0);
  (void)snprintf(system->release, sizeof system->release, is_absent("kernel") ? "7.0.0" : "6.0.0");
  return 0;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

static void handle(int number, void (*handler)(int, siginfo_t *, void *)) {
  struct sigaction action = {.sa_sigaction = handler,
                             .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
  sigaddset(&action.sa_mask, SIGWINCH);
  sigaction(number, &action, NULL);
}

__attribute__((constructor)) static void start(void) {
  struct sock_filter filter[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, FIRST_CALL, 0, 2),
      BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K, LAST_CALL, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
  handle(SIGILL, on_illegal);
  handle(SIGSYS, on_call);
  handle(SIGWINCH, on_notification);
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program))
    fault("cannot install the seccomp filter");
}
