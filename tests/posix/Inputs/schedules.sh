#!/bin/sh
# Usage: schedules.sh COMMAND...
# Runs a test on one worker and on more workers than cores, each with and without stress mode.
many=$(($(nproc) + 2))
for workers in 1 "$many"; do
  for stress in 0 1; do
    WORKERS=$workers NUDGE_STRESS=$stress "$@" || {
      echo "failed with WORKERS=$workers NUDGE_STRESS=$stress" >&2
      exit 1
    }
  done
done
