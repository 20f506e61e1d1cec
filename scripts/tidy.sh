#!/bin/bash
# Usage: tidy.sh BUILD FILE
# Runs clang-tidy on a file, with the flags of the build that compiles it. Tests and examples are in
# no build: they get the public headers, and the flags on a line "// TIDY: FLAGS", if there is one.
set -euo pipefail

build=$1
file=$2

for database in "$build" "$build/cross-runtime" "$build/riscv64-runtime"; do
  if grep -qsF "/$file\"" "$database/compile_commands.json"; then
    exec clang-tidy-22 --quiet -p "$database" "$file"
  fi
done

standard=gnu17
[[ $file == *.c ]] || standard=gnu++20
read -r -a flags <<<"$(sed -n 's|^// TIDY:||p' "$file")"
exec clang-tidy-22 --quiet "$file" -- "-std=$standard" -Wall -Wextra -Iinclude "${flags[@]}"
