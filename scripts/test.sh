#!/bin/bash
# Usage: test.sh BUILD [FOLDER [LIT-OPTION...]]
# Runs the tests, or one folder of them, and ends with the line "N passed, N failed".
set -uo pipefail

tests=$1/tests
results=$tests/results.json
rm -f "$results"
"$tests/lit" --succinct --verbose --no-progress-bar --output "$results" "$tests/${2:-}" "${@:3}"
status=$?

count() { grep -cE "^ *\"code\": \"($1)\"" "$results"; }
[[ -f $results ]] &&
  echo "$(count 'PASS|XFAIL') passed, $(count 'FAIL|XPASS|TIMEOUT|UNRESOLVED') failed"
exit "$status"
