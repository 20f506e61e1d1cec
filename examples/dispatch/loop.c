/* Without nudge: the dispatcher has a core to itself, and polls until it is killed. */
#include "dispatcher.h"

int main(int argc, char **argv) {
  dispatcher_open(argc, argv);
  for (;;)
    dispatcher_poll();
}
