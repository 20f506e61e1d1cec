#ifndef SPIN_H
#define SPIN_H

/* Returns once *ticks reaches the goal, which only an interrupt can bring about. */
#ifdef __cplusplus
extern "C"
#endif
    void spin(const volatile int *ticks, int goal);

#endif
