/* Regular files and block devices, which are always ready and yet may take long. */
#ifndef NUDGE_IO_FILE_H
#define NUDGE_IO_FILE_H

#include "io/call.h"

/* As an offset: use the file's position, and move it. */
#define NUDGE_AT_POSITION INT64_C(-1)

/* Both go on until everything is moved, the end of the file, or an error. */
long nudge_file_read(int fd, void *buffer, size_t size, int64_t offset);
long nudge_file_write(int fd, const void *buffer, size_t size, int64_t offset);

/* A system call that may block, made on a helper if the caller is a task. */
long nudge_slow_syscall(long number, long a, long b, long c, long d);

/* preadv2 or pwritev2 of one buffer, with RWF_NOWAIT. -EOPNOTSUPP if the file cannot do that. */
long nudge_try_transfer(long number, int fd, void *buffer, size_t size, int64_t offset);

#endif
