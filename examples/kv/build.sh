#!/bin/bash
# Usage: build.sh NUDGE ENGINE CACHE FOLDER [TARGET]
# Builds the server in FOLDER, with the compilers in NUDGE/bin. The engine, leveldb or rocksdb, is
# built from Debian's source, which is kept in CACHE.
set -euo pipefail

if [[ $# -lt 4 || ! $2 =~ ^(leveldb|rocksdb)$ ]]; then
  echo "usage: build.sh NUDGE leveldb|rocksdb CACHE FOLDER [TARGET]" >&2
  exit 2
fi

here=$(dirname "$(realpath "$0")")
bin=$(realpath "$1")/bin
tree=$(PYTHONPATH=$here/../.. /usr/bin/python3 -B -m bench.debian "$3" "$2")
cmake -S "$here" -B "$4" -G Ninja --log-level=NOTICE -DKV_ENGINE="$2" -DKV_ENGINE_SOURCE="$tree" \
  -DCMAKE_C_COMPILER="$bin/nudge-cc" -DCMAKE_CXX_COMPILER="$bin/nudge-c++"
cmake --build "$4" --parallel "$(nproc)" --target "${5:-nudge-kv}"
