#define _GNU_SOURCE
#include "options.h"

#include "../victim.h"

#include <getopt.h>
#include <stdio.h>

static const char usage[] =
    "usage: flood [OPTION...]\n"
    "A process floods this one with page faults and requests, while this one computes.\n"
    "  --cap PERCENT        the most of a core that the requests may take\n"
    "  --back-off           hold the cap by exponential back-off\n"
    "  --min-rate N         requests a second that are served whatever the cap\n"
    "  --coalesce US        let requests gather for this long\n"
    "  --spread             serve on the requester's core too\n"
    "  --defer              serve on a thread that the handler wakes\n"
    "  --trust              fill pages in the turn, though the requester could stall that\n"
    "  --only faults|ring   send one kind of flood\n"
    "  --requester PROGRAM  run PROGRAM FD to flood the ring\n"
    "  --idle               compute nothing, and report how much the host sleeps\n"
    "  --core N             where to compute (default: the last)\n"
    "  --rounds N           how often to stop and start the flood (default: 9)\n"
    "  --phase MS           how long to measure with it, and without (default: 100)\n";

static const struct option names[] = {{"cap", required_argument, NULL, 'c'},
                                      {"back-off", no_argument, NULL, 'b'},
                                      {"min-rate", required_argument, NULL, 'm'},
                                      {"coalesce", required_argument, NULL, 'g'},
                                      {"spread", no_argument, NULL, 's'},
                                      {"defer", no_argument, NULL, 'd'},
                                      {"only", required_argument, NULL, 'o'},
                                      {"requester", required_argument, NULL, 'q'},
                                      {"idle", no_argument, NULL, 'i'},
                                      {"core", required_argument, NULL, 'k'},
                                      {"rounds", required_argument, NULL, 'r'},
                                      {"phase", required_argument, NULL, 'p'},
                                      {"trust", no_argument, NULL, 't'},
                                      {"help", no_argument, NULL, 'h'},
                                      {NULL, 0, NULL, 0}};

static void apply(struct options *options, int letter, const char *value) {
  switch (letter) {
  case 'c':
    options->policy.cap = number(value, 0.01, 100, "--cap") / 100;
    break;
  case 'b':
    options->policy.governor = NUDGE_BACK_OFF;
    break;
  case 'm':
    options->policy.min_rate = number(value, 0, 1e9, "--min-rate");
    break;
  case 'g':
    options->policy.coalesce_ns = (uint64_t)(number(value, 0, 1e6, "--coalesce") * US);
    break;
  case 's':
    options->spread = true;
    break;
  case 'd':
    options->policy.place = NUDGE_IN_THREAD;
    break;
  case 't':
    options->policy.trust_faults = true;
    break;
  case 'o':
    options->faults = strcmp(value, "faults") == 0;
    options->ring = strcmp(value, "ring") == 0;
    if (!options->faults && !options->ring)
      errx(2, "--only must be faults or ring, not '%s'", value);
    break;
  case 'q':
    options->requester = value;
    break;
  case 'i':
    options->idle = true;
    break;
  case 'k':
    options->core = (int)number(value, 0, CPU_SETSIZE - 1, "--core");
    break;
  case 'r':
    options->rounds = (int)number(value, 1, MOST_ROUNDS, "--rounds");
    break;
  case 'p':
    options->phase_ns = (uint64_t)(number(value, 1, 60000, "--phase") * MS);
    break;
  default:
    fputs(usage, letter == 'h' ? stdout : stderr);
    exit(letter == 'h' ? 0 : 2);
  }
}

struct options parse_options(int argc, char **argv) {
  struct options options = {
      .faults = true, .ring = true, .core = -1, .rounds = 9, .phase_ns = 100 * MS};
  for (int letter; (letter = getopt_long(argc, argv, "", names, NULL)) != -1;)
    apply(&options, letter, optarg);
  if (optind < argc)
    errx(2, "unexpected argument '%s'", argv[optind]);
  if (options.requester && !options.ring)
    errx(2, "another requester can flood only the ring");
  options.faults &= !options.requester;
  return options;
}
