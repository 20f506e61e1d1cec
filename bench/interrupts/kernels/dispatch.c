/* An interpreter's dispatch loop: a stack machine that counts the steps of Collatz sequences. */
#include "workload.h"

enum opcode { PUSH, LOAD, STORE, ADD, MULTIPLY, AND, SHIFT, LESS, JUMP, JUMP_IF_ZERO, HALT };
enum variable { START, VALUE, STEPS, VARIABLES };
enum label { OUTER = 0, INNER = 6, EVEN = 25, NEXT = 30, DONE = 35 };

struct instruction {
  enum opcode opcode;
  int operand;
};

// clang-format off
static const struct instruction collatz[] = {
    [OUTER] = {PUSH, 0}, {LOAD, START}, {LESS, 0}, {JUMP_IF_ZERO, DONE},
    {LOAD, START}, {STORE, VALUE},
    [INNER] = {PUSH, 1}, {LOAD, VALUE}, {LESS, 0}, {JUMP_IF_ZERO, NEXT},
    {LOAD, STEPS}, {PUSH, 1}, {ADD, 0}, {STORE, STEPS},
    {LOAD, VALUE}, {PUSH, 1}, {AND, 0}, {JUMP_IF_ZERO, EVEN},
    {LOAD, VALUE}, {PUSH, 3}, {MULTIPLY, 0}, {PUSH, 1}, {ADD, 0}, {STORE, VALUE}, {JUMP, INNER},
    [EVEN] = {LOAD, VALUE}, {PUSH, 1}, {SHIFT, 0}, {STORE, VALUE}, {JUMP, INNER},
    [NEXT] = {LOAD, START}, {PUSH, -1}, {ADD, 0}, {STORE, START}, {JUMP, OUTER},
    [DONE] = {HALT, 0},
};
// clang-format on

static const struct instruction *program;
static int64_t steps;

// NOLINTBEGIN(clang-analyzer-security.ArrayBound): the program keeps its stack balanced.
static void interpret(const struct instruction *code, int64_t *variables) {
  int64_t stack[16] = {0};
  int top = 0;
  for (const struct instruction *next = code;;) {
    struct instruction instruction = *next++;
    switch (instruction.opcode) {
    case PUSH:
      stack[++top] = instruction.operand;
      break;
    case LOAD:
      stack[++top] = variables[instruction.operand];
      break;
    case STORE:
      variables[instruction.operand] = stack[top--];
      break;
    case ADD:
      top--;
      stack[top] += stack[top + 1];
      break;
    case MULTIPLY:
      top--;
      stack[top] *= stack[top + 1];
      break;
    case AND:
      top--;
      stack[top] &= stack[top + 1];
      break;
    case SHIFT:
      top--;
      stack[top] >>= stack[top + 1];
      break;
    case LESS:
      top--;
      stack[top] = stack[top] < stack[top + 1];
      break;
    case JUMP:
      next = code + instruction.operand;
      break;
    case JUMP_IF_ZERO:
      if (stack[top--] == 0)
        next = code + instruction.operand;
      break;
    case HALT:
      return;
    }
  }
}
// NOLINTEND(clang-analyzer-security.ArrayBound)

void workload_setup(void) {
  program = collatz + parameter(OUTER);
}

void workload_run(void) {
  int64_t variables[VARIABLES] = {[START] = 22000};
  interpret(program, variables);
  steps = variables[STEPS];
}

uint64_t workload_checksum(void) {
  return steps;
}
