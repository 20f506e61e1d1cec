/* An allocator that takes one mutex inside another, and a way to keep the inner one busy. */
#include <pthread.h>
#include <unistd.h>

void *__libc_malloc(size_t size);

static pthread_mutex_t outer = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t inner = PTHREAD_MUTEX_INITIALIZER;

void *malloc(size_t size) {
  pthread_mutex_lock(&outer);
  pthread_mutex_lock(&inner);
  pthread_mutex_unlock(&inner);
  pthread_mutex_unlock(&outer);
  return __libc_malloc(size);
}

void *calloc(size_t count, size_t size) {
  void *__libc_calloc(size_t count, size_t size);
  pthread_mutex_lock(&outer);
  pthread_mutex_unlock(&outer);
  return __libc_calloc(count, size);
}

void hold_inner(void *is_held) {
  pthread_mutex_lock(&inner);
  __atomic_store_n((int *)is_held, 1, __ATOMIC_RELEASE);
  usleep(5000);
  pthread_mutex_unlock(&inner);
}
