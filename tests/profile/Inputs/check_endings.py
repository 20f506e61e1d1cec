"""Ends endings.c in each way, on a terminal of its own."""

import json
import os
import pty
import resource
import signal
import sys
from pathlib import Path

program = sys.argv[1]
report = Path(program + ".json")
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def control_c(_pid, terminal):
    os.write(terminal, b"\x03")


def terminate(pid, _terminal):
    os.kill(pid, signal.SIGTERM)


for how, act, expected in [
    ("_exit", None, 7),
    ("crash", None, -signal.SIGSEGV),
    ("kill", None, -signal.SIGKILL),
    ("wait", control_c, -signal.SIGINT),
    ("wait", terminate, -signal.SIGTERM),
    ("catch", control_c, 1),  # The status is the number of signals that came.
]:
    report.unlink(missing_ok=True)
    pid, terminal = pty.fork()
    if pid == 0:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.execvp("nudge", ["nudge", "profile", "--json", "--output", str(report), program, how])
    if act:
        assert b"ready" in os.read(terminal, 100)
        act(pid, terminal)
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    assert status == expected, (how, status)
    found = json.loads(report.read_text())
    assert found["causes"][0]["callee"] == "stall", (how, found["causes"])
    assert found["intervals"]["max_ns"] > 50e6, (how, found["intervals"])
