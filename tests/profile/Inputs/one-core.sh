#!/bin/sh
# Runs a command on the first core that this process may use.
exec taskset -c "$(sed -n 's/^Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status)" "$@"
