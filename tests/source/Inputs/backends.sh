#!/bin/bash
# Runs a command on each back end, with and without stress mode.
for stress in 0 1; do
  for backend in auto epoll; do
    if ! NUDGE_STRESS=$stress NUDGE_BACKEND=$backend "$@"; then
      echo "failed with NUDGE_STRESS=$stress NUDGE_BACKEND=$backend" >&2
      exit 1
    fi
  done
done
