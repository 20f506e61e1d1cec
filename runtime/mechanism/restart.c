/*
 * The kernel restarts most calls itself, but fails sleeps, polls and calls with a timeout. Their
 * arguments are still in the registers. Their number is not, so it is read from the code.
 */
#include "mechanism/restart.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/syscall.h>

static bool is_syscall(const uint8_t *code) {
  return code[0] == 0x0f && code[1] == 0x05;
}

/* A REX prefix with its lowest bit set makes an instruction for eax one for r8d. */
static bool is_for_r8(const uint8_t *opcode) {
  return (opcode[-1] & 0xf1) == 0x41;
}

/* glibc sets eax last, or before a few loads of arguments from the stack. Else returns -1. */
static long number_before(const uint8_t *code) {
  enum {
    MOV_EAX = 0xb8,
    LOAD = 0x8b,
    REX_W = 0x48,
    REX_R = 0x44,
    FROM_STACK = 0x44,
    NOT_REGISTER = 0xc7
  };
  for (;; code -= code[-5] == REX_W ? 5 : 4) {
    if (code[-5] == MOV_EAX && !code[-2] && !code[-1])
      return is_for_r8(code - 5) ? -1 : code[-4] | code[-3] << 8;
    if (memcmp(code - 2, "\x31\xc0", 2) == 0) /* xor %eax, %eax */
      return is_for_r8(code - 2) ? -1 : 0;
    if (code[-4] != LOAD || (code[-3] & NOT_REGISTER) != FROM_STACK || code[-2] != 0x24)
      return -1;
    if (code[-3] == FROM_STACK && (code[-5] & 0xf4) != REX_R) /* It loads the number itself. */
      return -1;
  }
}

/*
 * The EINTR may have come from one of the program's signals a moment before. To repeat the call is
 * then as if that had come earlier still, which is no matter unless the call itself unblocks it.
 */
static bool may_repeat(long number, const greg_t *registers) {
  switch (number) {
  case SYS_ppoll:
    return !registers[REG_R10];
  case SYS_epoll_pwait:
  case SYS_epoll_pwait2:
    return !registers[REG_R8];
  case SYS_pselect6:
    return !registers[REG_R9] || !*(void *const *)registers[REG_R9];
  case -1:
  case SYS_close:
  case SYS_rt_sigsuspend:
    return false;
  default:
    return true;
  }
}

/* These do not simply return to where they were made. */
static bool changes_course(long number) {
  return number == SYS_clone || number == SYS_clone3 || number == SYS_fork || number == SYS_vfork ||
         number == SYS_rt_sigreturn;
}

/* The instruction leaves the address after itself in rcx. */
bool nudge_rewind_call(greg_t *registers) {
  const uint8_t *call = (const uint8_t *)registers[REG_RCX] - NUDGE_SYSCALL_BYTES;
  if (registers[REG_RIP] == (greg_t)call)
    return is_syscall(call) && !changes_course(registers[REG_RAX]);
  if (registers[REG_RIP] != registers[REG_RCX] || registers[REG_RAX] != -EINTR || !is_syscall(call))
    return false;
  long number = number_before(call);
  if (!may_repeat(number, registers))
    return false;
  registers[REG_RAX] = number;
  registers[REG_RIP] = (greg_t)call;
  return true;
}
