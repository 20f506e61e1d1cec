#!/bin/bash
# Usage: build.sh NUDGE CACHE FOLDER
# Builds the programs in FOLDER, with NUDGE/bin/nudge-cc. Debian's source of lwIP is kept in CACHE.
set -euo pipefail

if [[ $# != 3 ]]; then
  echo "usage: build.sh NUDGE CACHE FOLDER" >&2
  exit 2
fi

here=$(dirname "$(realpath "$0")")
nudge_cc=$(realpath "$1")/bin/nudge-cc
lwip=$(PYTHONPATH=$here/../.. /usr/bin/python3 -B -m bench.debian "$2" lwip)
mkdir -p "$3"
cd "$3"

flags=(-O2 -Wall -Wextra -I"$here" -isystem "$lwip/src/include" -isystem "$lwip/port/include")

# Usage: compile_stack FOLDER FLAG
# The stack is never interrupted, so it needs no probes.
compile_stack() (
  mkdir -p "$1"
  cd "$1"
  clang-22 "${flags[@]}" "$2" -w -c "$lwip/port/sys_arch.c" \
    "$lwip"/src/{api/tcpip.c,core/*.c,core/ipv4/*.c,netif/ethernet.c}
  clang-22 "${flags[@]}" "$2" -c "$here"/{http,link,stack}.c
)
compile_stack main-loop -DNO_SYS=1
compile_stack threaded -DNO_SYS=0

miner=("${flags[@]}" "$here/../miner/miner.c" -lm)
"$nudge_cc" "$here/handler.c" main-loop/*.o "${miner[@]}" -o handler
clang-22 "$here/thread.c" main-loop/*.o "${miner[@]}" -o thread
clang-22 -DSPIN "$here/thread.c" main-loop/*.o "${miner[@]}" -o spinning-thread
clang-22 "$here/thread.c" threaded/*.o "${miner[@]}" -o tcpip-thread
clang-22 "$here/../miner/main.c" "${miner[@]}" -o miner
