#!/bin/bash
# Usage: fetch.sh BUILD
# Unpacks Unicorn's wheel, with its headers and static library, into BUILD/unicorn. Debian's Unicorn
# is too old. If this fails, nudge is built without `nudge sim`.
set -euo pipefail

version=2.1.4
target=$1/unicorn
[[ ! -d $target/unicorn-$version.dist-info ]] || exit 0
if [[ $(uname -m) != x86_64 ]]; then
  echo "'nudge sim' is left out: it needs an x86-64 machine"
  exit 0
fi

echo "Fetching Unicorn $version from PyPI into $target"
/usr/bin/python3 -m pip install --quiet --no-deps --no-compile --only-binary :all: --upgrade \
  --root-user-action ignore --target "$target" "unicorn==$version" ||
  echo "warning: could not fetch Unicorn, so there will be no 'nudge sim'" >&2
