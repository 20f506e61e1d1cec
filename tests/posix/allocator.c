// An allocator that takes a pthread mutex: before the runtime's constructors, from inside the
// scheduler, and from tasks while kernel threads contend.
//
// RUN: nudge-cc -O2 -fno-builtin %s -o %t && %schedules %t

#include "Inputs/tasks.h"

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static volatile long calls;
static _Atomic long expected;
static _Atomic int ended;

static void count_call(void) {
  EXPECT(pthread_mutex_lock(&mutex) == 0);
  long before = calls;
  work(2000);
  calls = before + 1;
  EXPECT(pthread_mutex_unlock(&mutex) == 0);
  expected++;
}

void *malloc(size_t size) {
  count_call();
  return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
  count_call();
  return __libc_calloc(count, size);
}

void *aligned_alloc(size_t alignment, size_t size) {
  count_call();
  return __libc_memalign(alignment, size);
}

static void allocate(void *unused) {
  (void)unused;
  free(malloc(1));
  ended++;
}

static void allocate_early(void) {
  free(malloc(1));
}

__attribute__((section(".preinit_array"), used)) static void (*early)(void) = allocate_early;

enum { PARTIES = 6, EACH = 200 };

static void spawn_and_allocate(void *unused) {
  nudge_task *tasks[EACH];
  for (int i = 0; i < EACH; i++) {
    tasks[i] = spawn(allocate, unused);
    allocate(unused);
  }
  for (int i = 0; i < EACH; i++)
    join(tasks[i]);
}

static void first(void *unused) {
  crowd(PARTIES - 2, 2, spawn_and_allocate, unused);
}

int main(void) {
  EXPECT(calls > 0);
  run(first, NULL);
  EXPECT(ended == 2 * PARTIES * EACH && calls == expected);
}
