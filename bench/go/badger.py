"""BadgerDB over HTTP, with 99% reads and 1% range scans: the highest load at a read p99 of 1 ms."""

import shutil
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench.go.variants import STOCK, Programs, Variant
from bench.process import output
from bench.report import table
from bench.runtimes.launch import output_on, serving
from bench.servers.generator import Generator
from bench.servers.search import Curve, interleave, search

LIMIT_US = 1000
# The size of the database and the length of a scan are Aspen's.
_KEYS = 10_000_000
_SCAN_NS = 800_000
_TRIAL_SECONDS = 0.3
_TRIALS = 3


@dataclass(frozen=True)
class Outcome:
    """By variant: the requests a second when saturated, and the search."""

    rates: dict[str, float]
    curves: dict[str, Curve]

    def held(self, name: str) -> int:
        return self.curves[name].highest(LIMIT_US)

    def gain(self, name: str) -> float:
        """If stock Go held no load, it is credited with the least that it was given."""
        return self.held(name) / max(self.held(STOCK.name), min(self.curves[STOCK.name].points))

    def table(self, title: str) -> str:
        rows = []
        for name, curve in self.curves.items():
            last = curve.points.get(self.held(name))
            rows.append(
                [
                    name,
                    f"{self.rates[name]:,.0f}",
                    f"{self.held(name):,}",
                    f"{self.gain(name):.2f}x",
                    f"{last.p50_us[0]:.0f} us" if last else "-",
                    f"{last.p50_us[1]:,.0f} us" if last else "-",
                ]
            )
        header = [
            title,
            "saturated",
            "read p99 <= 1 ms",
            "gain",
            "read p50 there",
            "scan p50 there",
        ]
        return table(header, rows)


class Badger:
    def __init__(self, programs: Programs, generator: Generator, core: int) -> None:
        self._programs = programs
        self._generator = generator
        self._core = core
        self._database = self._fill()
        sample = 8000
        timing = programs.command(STOCK, "badger", "time", self._database, _KEYS, sample)
        self.scan_entries = round(sample * _SCAN_NS / int(output_on([core], *timing)))

    def _fill(self) -> Path:
        database = self._programs.folder / "database"
        if not database.exists():
            partial = database.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            output(*self._programs.command(STOCK, "badger", "fill", partial, _KEYS))
            partial.rename(database)
        return database

    def measure(self, library: str, variants: Sequence[Variant]) -> Outcome:
        kinds = ["0.99:1", f"0.01:{self.scan_entries}"]
        with ExitStack() as stack:
            ports = {}
            for variant in variants:
                command = self._programs.command(variant, "badger", library, self._database, _KEYS)
                port = stack.enter_context(serving(self._core, command, socket.SOCK_STREAM))
                ports[variant.name] = f"http:{port}"

            rates = self._generator.saturate(ports, _TRIAL_SECONDS, kinds)
            curves = {name: Curve() for name in ports}
            interleave(
                {
                    name: search(curve, rates[STOCK.name], [LIMIT_US], _TRIALS)
                    for name, curve in curves.items()
                },
                lambda name, load, number: self._generator.trial(
                    ports[name], _TRIAL_SECONDS, load, number, kinds
                ),
            )
        return Outcome(rates, curves)
