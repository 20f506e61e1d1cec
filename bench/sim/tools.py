"""Building the simulated programs, and running `nudge sim` on them."""

import json
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.process import BenchError, output

PROGRAMS = Path(__file__).parent / "programs"
CYCLES_PER_US = 2000

_SOURCES = {
    "plain": ["plain.c", "workloads.c"],
    "preempt": ["preempt.c", "workloads.c"],
    "loops": ["loops.s"],
}
_VARIANTS = {
    "plain": ["-fnudge-mode=none"],
    "polling": ["-fnudge-mode=none", "-DPOLL"],
    "safepoints": ["-fnudge-mode=safepoint"],
    "probes": ["-u", "nudge_every"],
}

Json = dict[str, Any]


@dataclass(frozen=True)
class Run:
    """One run in the report of `nudge sim --json`."""

    data: Json

    def __getitem__(self, name: str) -> Any:
        return self.data[name]

    @property
    def printed(self) -> list[Json]:
        return [json.loads(line) for line in self.data["output"].splitlines()]


class Simulator:
    """Its methods may be called from several threads."""

    def __init__(self, build: Path, work: Path) -> None:
        if not (build / "lib/nudge/nudge-sim").exists():
            raise BenchError(f"{build} has no simulator: run `make`, on x86-64")
        self._build = build
        self._work = work
        self._built: set[Path] = set()
        self._lock = threading.Lock()
        work.mkdir(parents=True, exist_ok=True)

    def program(self, name: str, variant: str = "plain") -> Path:
        path = self._work / f"{name}-{variant}"
        sources = [PROGRAMS / file for file in _SOURCES.get(name, [f"{name}.c"])]
        flags = ["-O2", "-static", "-fuse-ld=lld", *_VARIANTS[variant]]
        library = [f"-I{self._build}/include", f"{self._build}/lib/libnudge.a"]
        with self._lock:
            if path not in self._built:
                output(self._build / "bin/nudge-cc", *flags, *sources, *library, "-o", path)
                self._built.add(path)
        return path

    def report(self, *arguments: object) -> str:
        return output(self._build / "bin/nudge", "sim", "--json", *map(str, arguments))

    def compare(self, *arguments: object) -> dict[str, Run]:
        return {run["mechanism"]: Run(run) for run in json.loads(self.report(*arguments))["runs"]}

    def once(self, strategy: str, *arguments: object) -> Run:
        """Runs a program that makes its own interrupts, or with the strategy "none" any other."""
        (run,) = self.compare("--mechanisms", strategy, *arguments).values()
        return run
