#!/bin/bash
# Usage: build.sh NUDGE FOLDER
# Builds the programs in FOLDER, with NUDGE/bin/nudge-cc and the system's DPDK.
set -euo pipefail

if [[ $# != 2 ]]; then
  echo "usage: build.sh NUDGE FOLDER" >&2
  exit 2
fi

here=$(dirname "$(realpath "$0")")
nudge_cc=$(realpath "$1")/bin/nudge-cc
words=$(pkgconf --cflags libdpdk)
read -r -a dpdk_flags <<<"${words//-I/-isystem }"
words=$(pkgconf --libs libdpdk)
read -r -a dpdk <<<"$words -lrte_bus_vdev"
mkdir -p "$2/objects"
cd "$2/objects"

# The dispatcher is never interrupted, so it needs no probes, and both programs link the same objects.
flags=(-O2 -Wall -Wextra)
clang-22 "${flags[@]}" "${dpdk_flags[@]}" -c "$here"/{arguments,dispatcher,generator,port,routes}.c

common=("${flags[@]}" arguments.o port.o routes.o "${dpdk[@]}")
miner=("$here/../miner/miner.c" -lm)
"$nudge_cc" "$here/handler.c" "${miner[@]}" dispatcher.o "${common[@]}" -o ../handler
clang-22 "$here/loop.c" dispatcher.o "${common[@]}" -o ../loop
clang-22 generator.o "${common[@]}" -o ../generator
clang-22 "${flags[@]}" "$here/../miner/main.c" "${miner[@]}" -o ../miner
