// An interrupt may land on any instruction, and keeps every register, the flags and the red zone.
//
// REQUIRES: x86_64
// RUN: %unprobed %s -o %t && %under %t.d user-interrupts
// RUN: env NUDGE_MECHANISM=signals %t
// RUN: cd %t.d && env NUDGE_MECHANISM=user-interrupts LD_PRELOAD=./emulator.so %t
// TIDY: -D_GNU_SOURCE

#include "../task/Inputs/tasks.h"
#include <cpuid.h>
#include <stddef.h>

enum { TASKS = 3, ROUNDS = 30, INTEGERS = 13, RED_WORDS = 15 };
enum { DIRECTION_AND_ARITHMETIC = 0xcd5, MOST_STATE_BYTES = 4096, HEADER = 512, FIRST_XMM = 160 };
/* x87, SSE, AVX, the three parts of AVX-512, and APX. */
enum { COMPONENTS = 0x800e7 };

struct state {
  _Alignas(64) unsigned char extended[MOST_STATE_BYTES];
  uint64_t integers[INTEGERS];
  uint64_t red_zone[RED_WORDS];
  uint64_t flags;
};

_Static_assert(offsetof(struct state, red_zone) == 4200 && offsetof(struct state, flags) == 4320,
               "");

volatile uint64_t turn;

/* Loads `from`, spins with no change to a flag until `turn` is `wanted`, and stores `to`. */
void hold_state(const struct state *from, struct state *to, uint64_t wanted);
__asm__(".text\n"
        "hold_state: .cfi_startproc\n"
        ".irp r, rbx, rbp, r12, r13, r14, r15, rsi\n push %\\r\n"
        " .cfi_adjust_cfa_offset 8\n .cfi_rel_offset %\\r, 0\n .endr\n"
        "neg %rdx; push %rdx\n .cfi_adjust_cfa_offset 8\n"
        "mov $0x800e7, %eax; xor %edx, %edx; xrstor64 (%rdi)\n"
        "push 4320(%rdi)\n .cfi_adjust_cfa_offset 8\n popf\n .cfi_adjust_cfa_offset -8\n"
        ".set i, 0\n .rept 15\n"
        "  mov 4200 + 8 * i(%rdi), %rax; mov %rax, -128 + 8 * i(%rsp)\n .set i, i + 1\n .endr\n"
        ".macro each_integer move\n .set at, 4096\n"
        "  .irp r, rax, rbx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
        "  \\move \\r\n .set at, at + 8\n .endr\n .endm\n"
        ".macro load r\n mov at(%rdi), %\\r\n .endm\n"
        ".macro store r\n mov %\\r, at(%rdi)\n .endm\n"
        "each_integer load\n"
        "mov (%rsp), %rdi\n"
        "1: mov turn(%rip), %rcx; lea (%rcx, %rdi), %rcx; jrcxz 2f; jmp 1b\n"
        "2: mov 8(%rsp), %rdi\n"
        "each_integer store\n"
        ".set i, 0\n .rept 15\n"
        "  mov -128 + 8 * i(%rsp), %rax; mov %rax, 4200 + 8 * i(%rdi)\n .set i, i + 1\n .endr\n"
        "pushf\n .cfi_adjust_cfa_offset 8\n pop 4320(%rdi)\n .cfi_adjust_cfa_offset -8\n cld\n"
        "mov $0x800e7, %eax; xor %edx, %edx; xsave64 (%rdi); fninit\n"
        "add $16, %rsp\n .cfi_adjust_cfa_offset -16\n"
        ".irp r, r15, r14, r13, r12, rbp, rbx\n pop %\\r\n"
        " .cfi_adjust_cfa_offset -8\n .cfi_restore %\\r\n .endr\n"
        "ret\n .cfi_endproc\n");

static void fill(void *memory, size_t bytes, uint64_t *seed) {
  for (size_t i = 0; i < bytes; i++)
    ((unsigned char *)memory)[i] = (unsigned char)next_random(seed);
}

static void invent(struct state *state, uint64_t *seed) {
  unsigned low;
  unsigned high;
  __asm__("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
  memset(state, 0, sizeof *state);
  __asm__ volatile("fldpi; fld1; xsave64 %0; fninit" : "+m"(state->extended) : "a"(3), "d"(0));
  *(uint32_t *)&state->extended[HEADER] = low & COMPONENTS;
  fill(&state->extended[FIRST_XMM], 256, seed);
  fill(&state->extended[32], 4, seed);             /* The low bits of st(0). */
  state->extended[25] ^= next_random(seed) & 0x60; /* The rounding mode in MXCSR. */
  for (unsigned part = 2; part < 32; part++) {
    unsigned bytes;
    unsigned offset;
    unsigned unused;
    if (!((low & COMPONENTS) >> part & 1))
      continue;
    __cpuid_count(0xd, part, bytes, offset, unused, unused);
    fill(&state->extended[offset], bytes, seed);
  }
  fill(state->integers, sizeof state->integers + sizeof state->red_zone, seed);
  state->flags = next_random(seed) & DIRECTION_AND_ARITHMETIC;
}

/* On one worker, each task but the first has to be preempted for its turn to come. */
static void take_turns(void *number) {
  uint64_t seed = 1 + (uintptr_t)number;
  for (uint64_t round = 0; round < ROUNDS; round++) {
    struct state before;
    struct state after = {0};
    invent(&before, &seed);
    hold_state(&before, &after, (round * TASKS) + (uintptr_t)number);
    turn++;
    EXPECT(memcmp(before.extended, after.extended, 5) == 0); /* x87's control, status and tags. */
    EXPECT(memcmp(&before.extended[24], &after.extended[24], 416 - 24) == 0);
    EXPECT(memcmp(&before.extended[576], &after.extended[576], MOST_STATE_BYTES - 576) == 0);
    EXPECT(memcmp(before.integers, after.integers, sizeof before.integers) == 0);
    EXPECT(memcmp(before.red_zone, after.red_zone, sizeof before.red_zone) == 0);
    EXPECT((after.flags & DIRECTION_AND_ARITHMETIC) == before.flags);
  }
}

static void first(void *arg) {
  (void)arg;
  turn = 0;
  run_all(take_turns, TASKS);
}

int main(void) {
  run_with((nudge_config){.workers = 1, .quantum_ns = 20 * US, .no_takeover = true}, first);
  EXPECT(nudge_read_counters().preemptions >= ROUNDS);
  run_with((nudge_config){.workers = 2, .quantum_ns = 20 * US, .no_takeover = true}, first);
}
