"""Running programs on chosen cores."""

import os
import select
import shlex
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.process import BenchError, output

_PATIENCE_SECONDS = 120


def other_core(core: int) -> int:
    others = os.sched_getaffinity(0) - {core}
    if not others:
        raise BenchError(f"this suite needs a second core, beside core {core}")
    return min(others)


def cpu_seconds(pid: int) -> float:
    # The id of a process's CPU clock, as clock_getcpuclockid() makes it.
    return time.clock_gettime(~pid << 3 | 2)


def strangers() -> dict[int, float]:
    """The CPU time so far of each process, the kernel's too, that is no part of the benchmark."""
    seconds = {}
    for pid in map(int, filter(str.isdecimal, os.listdir("/proc"))):
        with suppress(OSError):
            if os.getpgid(pid) != os.getpgrp():
                seconds[pid] = cpu_seconds(pid)
    return seconds


def _pinned(cores: Sequence[int], command: Sequence[str | Path]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, cores)), *map(str, command)]


def output_on(cores: Sequence[int], *command: str | Path) -> str:
    return output("timeout", "--verbose", str(_PATIENCE_SECONDS), *_pinned(cores, command))


@contextmanager
def running(
    cores: Sequence[int], command: Sequence[str], server: socket.socket | None = None
) -> Iterator[int]:
    """Runs a job that never ends, in an empty folder. Gives its process id once it is ready."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            _pinned(cores, command),
            stdin=server.fileno() if server else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            cwd=folder,
        ) as process,
    ):
        try:
            assert process.stdout
            spoke, _, _ = select.select([process.stdout], [], [], _PATIENCE_SECONDS)
            if not spoke or process.stdout.readline() != b"ready\n":
                raise BenchError(f"{shlex.join(command)} did not get ready")
            yield process.pid
            if process.poll() is not None:
                raise BenchError(f"{shlex.join(command)} ended with status {process.returncode}")
        finally:
            process.kill()


@contextmanager
def serving(core: int, command: Sequence[str], kind: socket.SocketKind) -> Iterator[int]:
    """Runs a server and gives its port. The socket is made here, so that all get the same one."""
    with socket.socket(socket.AF_INET, kind) as server:
        server.bind(("127.0.0.1", 0))
        if kind == socket.SOCK_STREAM:
            server.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            server.listen(1024)
        else:
            server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4 << 20)
        with running([core], command, server):
            port: int = server.getsockname()[1]
            # With the server as its only holder, the socket refuses clients if the server dies.
            server.close()
            yield port
