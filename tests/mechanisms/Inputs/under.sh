#!/bin/bash
# Usage: under.sh BUILD FOLDER MECHANISM TEST...
# Runs tests of the scheduler, named from tests/, under a mechanism, with their files in FOLDER.
set -eu
build=$1 folder=$2 mechanism=$3
shift 3
inputs=$(dirname "$0")
runtime=$inputs/../../../runtime
mkdir -p "$folder"
if [[ $mechanism = user-interrupts ]]; then
  clang -O2 -D_GNU_SOURCE -fPIC -shared -Wl,-z,now -I"$runtime" -I"$runtime/arch/x86_64" \
    "$inputs/emulator.c" -o "$folder/emulator.so"
fi
(($# == 0)) || exec "$build/tests/lit" -j1 --verbose --param mechanism="$mechanism" \
  --param folder="$folder" "${@/#/$build/tests/}"
