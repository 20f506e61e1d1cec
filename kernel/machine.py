# SPDX-License-Identifier: GPL-2.0-only
"""A guest in QEMU, driven through its console.

It has no way out: its network card is wired to a socket pair that this process holds.
"""

import json
import os
import re
import select
import socket
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from bench.process import BenchError

# What a workload prints. Each of the kernel's counters is a list, with a value for each CPU.
Report = dict[str, Any]

PATIENCE_S = 600
_PROMPT = r"\[(\d+)\]# "
_CRASH = r"Kernel panic|Oops|WARNING:|BUG:"


@dataclass(frozen=True)
class Setup:
    arch: str
    image: Path
    initramfs: Path
    cpus: int = 1
    # Each instruction then takes 1 ns of the guest's time, however fast or busy the host is.
    counted: bool = True
    parameters: str = ""
    disk: Path | None = None
    more: Sequence[str] = ()

    def command(self) -> list[str]:
        words = [f"qemu-system-{self.arch}", "-nodefaults", "-display", "none", "-no-reboot"]
        words += ["-serial", "stdio", "-m", "512", "-smp", str(self.cpus)]
        words += ["-kernel", str(self.image), "-initrd", str(self.initramfs)]
        # RCU would take a host that has stopped QEMU for a while for a CPU that has stalled.
        parameters = "console=ttyS0 loglevel=5 panic=-1 rcupdate.rcu_cpu_stall_suppress=1"
        if self.arch == "riscv64":
            words += ["-machine", "virt"]
        else:
            parameters += " nox2apic no_timer_check cryptomgr.notests"
        words += ["-append", f"{parameters} {self.parameters}"]
        if self.counted:
            words += ["-icount", "shift=0"]
        if self.disk:
            file = str(self.disk).replace(",", ",,")
            words += ["-drive", f"file={file},format=raw,if=none,id=disk,cache=unsafe"]
            words += ["-device", "virtio-blk-device,drive=disk"]
        return [*words, *self.more]


class Machine:
    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.wire, theirs = socket.socketpair()
        self.wire.settimeout(PATIENCE_S)
        command = setup.command()
        if setup.arch == "riscv64":
            command += ["-netdev", f"socket,id=wire,fd={theirs.fileno()}"]
            command += ["-device", "virtio-net-device,netdev=wire"]
        self._console, console = socket.socketpair()
        with theirs, console:
            both = console.fileno()
            self.qemu = subprocess.Popen(
                command, stdin=both, stdout=both, stderr=both, pass_fds=[theirs.fileno()]
            )
        self._unread = ""

    def __enter__(self) -> Self:
        try:
            self.read_until(_PROMPT)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.qemu.kill()
        self.qemu.wait(PATIENCE_S)
        self.wire.close()
        self._console.close()

    def type(self, text: str) -> None:
        self._console.sendall(text.encode())

    def has_printed(self, pattern: str, wait_s: float = 0) -> bool:
        """Reads what has come, and raises if the guest has crashed."""
        if select.select([self._console], [], [], wait_s)[0]:
            data = os.read(self._console.fileno(), 1 << 16)
            if not data:
                raise BenchError(f"QEMU has ended:\n{self._unread}")
            self._unread += data.decode(errors="replace").replace("\r", "")
        elif wait_s >= PATIENCE_S:
            raise BenchError(f"the guest has hung:\n{self._unread}")
        return bool(re.search(pattern, self._unread))

    def read_until(self, pattern: str) -> str:
        while not (found := re.search(pattern, self._unread)):
            self.has_printed(pattern, PATIENCE_S)
        text, self._unread = self._unread[: found.end()], self._unread[found.end() :]
        if re.search(_CRASH, text):
            raise BenchError(f"the guest's kernel has failed:\n{text}")
        return text

    def start(self, command: str) -> None:
        """Starts a workload that needs the host, and waits until it is ready."""
        self.type(f"{command}\n")
        if not (text := self.read_until(f"ready\n|{_PROMPT}")).endswith("ready\n"):
            raise BenchError(f"a command failed in the guest:\n{text}")

    def has_finished(self) -> bool:
        return self.has_printed(_PROMPT)

    def finish(self, must_succeed: bool = True) -> str:
        text = self.read_until(_PROMPT)
        if text.endswith("[0]# ") != must_succeed:
            outcome = "failed" if must_succeed else "did not fail"
            raise BenchError(f"a command {outcome} in the guest:\n{text}")
        return text[: text.rindex("[")]

    def run(self, command: str, must_succeed: bool = True) -> str:
        """Returns what the command printed."""
        self.type(f"{command}\n")
        return self.finish(must_succeed).partition("\n")[2]

    def report(self, command: str) -> Report:
        return reports(self.run(command))[-1]


def reports(text: str) -> list[Report]:
    return [json.loads(line) for line in re.findall(r"\{.*\}", text)]
