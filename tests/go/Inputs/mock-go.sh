#!/bin/bash
# Stands in for ROOT/bin/go. It answers `go env` from MOCK_* variables, and prints other commands.
root=$(dirname "$(dirname "$0")")
if [[ $1 == env ]]; then
  echo "go: downloading a toolchain" >&2
  [[ -z ${MOCK_BROKEN:-} ]] || exit 1
  cat <<END
{
  "GOVERSION": "${MOCK_VERSION:-go1.27.1}", "GOOS": "${GOOS:-linux}", "GOARCH": "amd64",
  "GOROOT": "$root", "GOFLAGS": "$GOFLAGS", "GOCACHE": "$GOCACHE", "GOMODCACHE": "${MOCK_MODULES:-/x}"
}
END
else
  printf '[%s]' "$@"
  echo " in $PWD with GOTOOLCHAIN=${GOTOOLCHAIN:-} GOROOT=${GOROOT:-} GOFLAGS=$GOFLAGS"
  [[ ${2:-} != -overlay=* ]] || cat "${2#-overlay=}"
  exit "${MOCK_STATUS:-0}"
fi
