#!/bin/bash
# Starts an echo server that prints its port, and prints its answer to "hello".
set -e
exec 3< <(exec "$1")
server=$!
trap 'kill "$server"' EXIT
read -r port <&3
exec 4<> "/dev/tcp/127.0.0.1/$port"
echo hello >&4
head -n 1 <&4
