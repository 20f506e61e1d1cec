#!/bin/bash
# Usage: as-threads.sh [--takeover] PROGRAM [ARGS]
# Checks that a program has the same output and status under nudge run as on kernel threads: on one
# worker and on more workers than cores, each with and without stress mode. Without --takeover, a
# wait that blocks its worker hangs the test.
options=(--no-takeover)
if [[ $1 == --takeover ]]; then
  options=()
  shift
fi
ulimit -c 0

transcript() {
  "$@"
  echo "status $?"
}

expected=$(transcript "$@")
if [[ $expected != *"the end"* ]]; then
  printf 'on kernel threads the program did not reach its end:\n%s\n' "$expected" >&2
  exit 1
fi
for workers in 1 $(($(nproc) + 2)); do
  for stress in 0 1; do
    found=$(NUDGE_STRESS=$stress transcript nudge run --workers "$workers" "${options[@]}" -- "$@")
    if ! diff -u <(echo "$expected") <(echo "$found"); then
      echo "differs with --workers $workers and NUDGE_STRESS=$stress" >&2
      exit 1
    fi
  done
done
