"""Usage: live.py PROGRAM. Types a line on a terminal, and waits for the answer before it ends."""

import os
import subprocess
import sys

keyboard, terminal = os.openpty()
command = ["nudge", "sim", sys.argv[1], "echo"]
with subprocess.Popen(command, stdin=terminal, stdout=subprocess.PIPE, text=True) as simulator:
    assert simulator.stdout
    os.write(keyboard, b"word\n")
    assert simulator.stdout.readline() == "got word\n"
    os.write(keyboard, b"\x04")
    assert "timer" in simulator.stdout.read()
assert simulator.returncode == 0
