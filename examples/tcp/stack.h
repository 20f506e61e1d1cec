/* The whole server, for whoever drives it: a handler or a thread. */
#ifndef STACK_H
#define STACK_H

/*
 * Starts the server that the command line describes, or exits with a message. Returns a descriptor
 * that is readable while frames wait.
 */
int stack_open(int argc, char **argv);

/* Serves a batch of frames. It never blocks, and without frames it only reads memory. */
void stack_serve(void);

/* Runs the timers of TCP and ARP that are due. Returns a timeout for poll(). */
int stack_run_timers(void);

#endif
