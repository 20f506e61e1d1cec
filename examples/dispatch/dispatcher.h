/* Moves each packet from the queue where it came in to the queue that its route names. */
#ifndef DISPATCHER_H
#define DISPATCHER_H

#include <stdbool.h>

/* Starts what the command line describes and waits for a generator, or exits with a message. */
void dispatcher_open(int argc, char **argv);

/*
 * Takes one burst from each queue. Returns whether one was full, so that more may be waiting.
 * Nothing is dropped: while an outgoing queue is full, packets are left where they came in.
 */
bool dispatcher_poll(void);

#endif
