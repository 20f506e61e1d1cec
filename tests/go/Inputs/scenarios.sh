#!/bin/bash
# Usage: scenarios.sh PROGRAM
# Runs every scenario of a program that was built from scenarios/.
set -euxo pipefail

for scenario in network calls timer crowd order starve idle alone stress sandbox traced; do
  "$1" "$scenario"
done
NUDGE_QUANTUM=10us "$1" wake
NUDGE_QUANTUM=8ms "$1" quantum
NUDGE_QUANTUM=1us "$1" stress
NUDGE_QUANTUM=1us "$1" idle
# The watcher's descriptors get high numbers.
(for fd in {3..130}; do eval "exec $fd</dev/null"; done && "$1" network)
GODEBUG=asyncpreemptoff=1 "$1" calls
(timeout 100 "$1" deadlock 2>&1 || true) | grep 'all goroutines are asleep'
