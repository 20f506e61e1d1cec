/* Misuse that cannot be reported to the caller. */
#ifndef NUDGE_INTERRUPT_FAIL_H
#define NUDGE_INTERRUPT_FAIL_H

/* Prints "nudge: " and the message to standard error, and aborts. */
__attribute__((cold, format(printf, 1, 2))) _Noreturn void nudge_fail(const char *format, ...);

#endif
