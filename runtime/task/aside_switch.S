/* The switch once more, so that a new context begins in aside.c and not in the scheduler. */
#define nudge_arch_switch nudge_aside_switch
#define nudge_context_main nudge_aside_main
#include "switch.S"
