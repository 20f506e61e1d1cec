/* The miner alone, which gives the speed to compare with. */
#include "miner.h"

int main(void) {
  miner_run();
}
