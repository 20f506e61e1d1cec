#!/bin/bash
# Usage: network.sh COMMAND...
# Runs the command in a new network, which ends with its last process and needs no root. The network
# is one veth pair: `client` is the kernel's, at 192.0.2.1, and `server` is left for lwIP.
set -euo pipefail

if [[ $# == 0 || $1 == --help ]]; then
  sed -n '2,4s/^# //p' "$0"
  exit $(($# ? 0 : 2))
fi

# One segment a packet, or the kernel would hand over frames that are larger than the link's MTU.
# shellcheck disable=SC2016  # The inner shell expands it.
exec unshare --map-root-user --net bash -ec '
  PATH=$PATH:/usr/sbin:/sbin
  ip link add name client gso_max_segs 1 type veth peer name server
  ip address add 192.0.2.1/24 dev client
  ip link set dev server up
  ip link set dev client up
  exec "$@"' network.sh "$@"
