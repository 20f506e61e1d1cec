#!/bin/bash
# Usage: lint.sh BUILD
# Runs every formatter and linter over the repository, and fails if any of them objects.
set -uo pipefail

build=$1
status=0

# Usage: each PATTERN... -- [XARGS-OPTION...] COMMAND...
each() {
  local patterns=()
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  git ls-files -z --cached --others --exclude-standard "${patterns[@]}" |
    xargs -0 --no-run-if-empty "${@:2}" || status=1
}

# Debian has no package of ruff.
ruff=$build/lint-venv/bin/ruff
if [[ ! -x $ruff ]]; then
  echo "Installing ruff from PyPI into $build/lint-venv"
  /usr/bin/python3 -m venv "$build/lint-venv" &&
    "$build/lint-venv/bin/pip" install --quiet ruff==0.17.8 || exit 1
fi

each '*.c' '*.h' '*.cpp' '*.hpp' -- clang-format-22 --dry-run --Werror
each '*.sh' .ci/run go/bin/go -- shellcheck
each '*.py' -- "$ruff" format --check --quiet
each '*.py' -- "$ruff" check --quiet
each '*.py' ':!tests' ':!*/test_*.py' -- /usr/bin/python3 -m mypy --no-error-summary
each '*.go' -- sh -c '! gofmt -d "$@" 2>&1 | grep .' gofmt
# shellcheck disable=SC2016  # The inner shell expands it.
each '*/go.mod' -- -I '{}' sh -c 'cd "$(dirname "$1")" && go vet ./...' vet '{}'
each '*/Cargo.toml' -- -n 1 cargo fmt --all --check --manifest-path
each '*/Cargo.toml' -- -I '{}' \
  cargo clippy --quiet --target-dir "$build/clippy" --manifest-path '{}' -- -D warnings
# Code that includes Linux's headers is checked by tests/kernel/test_tidy.py, once they exist.
each '*.c' '*.cpp' ':!kernel/common' ':!kernel/riscv64' ':!kernel/x86_64' -- \
  -n 1 -P "$(nproc)" scripts/tidy.sh "$build"
exit "$status"
