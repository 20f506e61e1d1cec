#!/bin/sh
# Usage: verify.sh FOLDER MODEL NAME=VALUE...
# Searches every state of a model, in FOLDER, and prints spin's report.
set -eu
folder=$1
model=$(realpath "$(dirname "$0")/$2.pml")
shift 2
level=1
for setting; do
  shift
  set -- "$@" "-D$setting"
  # A search that stops at a fault is short, and not worth optimizing.
  case $setting in FAULT=0) ;; FAULT=*) level=0 ;; esac
done

# spin passes the model's path to a shell.
mkdir -p "$folder"
cd "$folder"
cp "$model" "$(dirname "$model")/clocks.pml" .
spin "$@" -a "$(basename "$model")"
gcc "-O$level" -w -DSAFETY -DHC4 pan.c -o pan
./pan -b -m20000 -w23 -n
