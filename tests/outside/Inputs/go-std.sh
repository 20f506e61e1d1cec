#!/bin/bash
# Usage: go-std.sh PACKAGE...
# Runs Go's own tests with nudge's overlay, which also reaches the programs that they build. A test
# may fail only if it fails without the overlay too.
set -euo pipefail

# The tests get a network of their own, with nothing but loopback.
isolated() {
  unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
}

# This downloads the toolchain, if need be, while there is a network.
go version

status=0
for package in "$@"; do
  log=${package//\//-}.log
  isolated nudge go exec go test -short -count=1 -timeout=25m "$package" 2>&1 | tee "$log" && continue
  # A crash or a time-out would hide the tests that come after it.
  grep -qx FAIL <(grep -B1 -P "^FAIL\t$package\t" "$log") || status=1
  while read -r name; do
    if isolated go test -short -count=1 -run="^$name\$" "$package"; then
      echo "$package: $name fails only with the overlay"
      status=1
    fi
  done < <(grep -oP '^--- FAIL: \K\S+' "$log")
done
exit "$status"
