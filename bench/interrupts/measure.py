"""Runs the variants of one program in turn, and checks that they agree."""

import json
import random
import select
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bench.interrupts.programs import HERE
from bench.interrupts.variants import Variant
from bench.process import BenchError

# A variant that may stall is given up at this multiple of plain's time.
STALL_FACTOR = 20
_HANG_SECONDS = 60


@dataclass(frozen=True)
class Run:
    """One line from the runner. Intervals are zero unless they were recorded."""

    checksum: str
    wall_ns: int
    cpu_ns: int
    interrupts: int
    p50_ns: int
    p99_ns: int
    max_ns: int


@dataclass
class Measurement:
    """All runs of one variant of one program. If it stalled, they are incomplete."""

    timed: list[list[Run]] = field(default_factory=list)
    recorded: list[Run] = field(default_factory=list)
    stalled: bool = False


class Runner:
    """A process that has made its input, and runs the workload whenever it is told to."""

    def __init__(self, stack: ExitStack, executable: Path, period_ns: int, core: int) -> None:
        self.name = f"{executable} {period_ns}"
        self._process = stack.enter_context(
            subprocess.Popen(
                ["taskset", "-c", str(core), executable, str(period_ns)],
                cwd=HERE,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                bufsize=0,
            )
        )
        stack.callback(self._process.kill)
        self._read(_HANG_SECONDS)

    def _read(self, seconds: float) -> bytes:
        assert self._process.stdout
        if not select.select([self._process.stdout], [], [], seconds)[0]:
            self._process.kill()
            raise TimeoutError(f"{self.name} did not answer within {seconds:.3g} s")
        line: bytes = self._process.stdout.readline()
        if not line:
            raise BenchError(f"{self.name} ended with status {self._process.wait()}")
        return line

    def run(self, command: str, seconds: float) -> Run:
        assert self._process.stdin
        self._process.stdin.write(f"{command}\n".encode())
        return Run(**json.loads(self._read(seconds)))


def _measure_layout(
    runners: dict[Variant, Runner], results: dict[str, Measurement], repeats: int, seed: int
) -> None:
    plain = next(runner for variant, runner in runners.items() if variant.name == "plain")
    reference = plain.run("time", _HANG_SECONDS)

    def run(variant: Variant, command: str, into: list[Run]) -> None:
        if results[variant.name].stalled:
            return
        limit = STALL_FACTOR * reference.wall_ns / 1e9 if variant.may_stall else _HANG_SECONDS
        try:
            result = runners[variant].run(command, limit)
        except TimeoutError:
            if not variant.may_stall:
                raise
            results[variant.name].stalled = True
            return
        if result.checksum != reference.checksum:
            raise BenchError(
                f"{runners[variant].name} gave checksum {result.checksum},"
                f" and plain gave {reference.checksum}"
            )
        into.append(result)

    order = list(runners)
    for variant in order:
        results[variant.name].timed.append([])
        if variant.name != "plain":
            run(variant, "time", [])  # Warms up, as the reference did for plain.
    shuffler = random.Random(seed)
    for _ in range(repeats):
        shuffler.shuffle(order)
        for variant in order:
            run(variant, "time", results[variant.name].timed[-1])
    for variant in order:
        if variant.period_ns:
            run(variant, "record", results[variant.name].recorded)


def measure(
    executable: Callable[[Variant, int], Path],
    variants: Sequence[Variant],
    layouts: int,
    repeats: int,
    core: int,
) -> dict[str, Measurement]:
    """Measures each variant, plain among them. `executable` finds it in a given layout."""
    results = {variant.name: Measurement() for variant in variants}
    for layout in range(layouts):
        with ExitStack() as stack:
            runners = {
                variant: Runner(stack, executable(variant, layout), variant.period_ns, core)
                for variant in variants
                if not results[variant.name].stalled
            }
            _measure_layout(runners, results, repeats, layout)
    return results
