"""Timing of long runs, on a machine whose speed drifts by more than the difference between them."""

import os
import select
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack

from bench.process import BenchError

_TURN_SECONDS = 0.02


def take_turns(commands: Sequence[Sequence[str]]) -> list[float]:
    """Runs each command to its end, in short turns. Returns the time that each had."""
    seconds = [0.0] * len(commands)
    started: dict[int, tuple[subprocess.Popen[bytes], int]] = {}
    waiting = list(range(len(commands)))
    with ExitStack() as stack:
        while waiting:
            i = waiting.pop(0)
            start = time.perf_counter()
            if i not in started:
                new = stack.enter_context(subprocess.Popen(commands[i], stdout=subprocess.DEVNULL))
                stack.callback(new.kill)
                started[i] = new, os.pidfd_open(new.pid)
                stack.callback(os.close, started[i][1])
            process, handle = started[i]
            process.send_signal(signal.SIGCONT)
            select.select([handle], [], [], _TURN_SECONDS)
            process.send_signal(signal.SIGSTOP)
            seconds[i] += time.perf_counter() - start
            if process.poll() is None:
                waiting.append(i)
            elif process.returncode != 0:
                raise BenchError(f"{shlex.join(commands[i])} gave status {process.returncode}")
    return seconds
