"""Runs the load generator, on a core other than the server's."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from bench.process import BenchError
from bench.runtimes.builder import Builder
from bench.runtimes.launch import other_core, output_on, strangers
from bench.servers.search import Trial

_SATURATION_RUNS = 3


class Generator:
    def __init__(self, builder: Builder, server_core: int) -> None:
        self._core = other_core(server_core)
        self._load = builder.native("load", [Path(__file__).with_name("load.cpp")], probed=False)

    def run(self, mode: str, port: int | str, seconds: float, *words: object) -> Any:
        command = map(str, (self._load, mode, port, seconds, *words))
        return json.loads(output_on([self._core], *command))

    def saturate(
        self, ports: Mapping[str, int | str], seconds: float, kinds: Sequence[str]
    ) -> dict[str, float]:
        """Returns the best rate of each server. They must all give the same answers."""
        rates = dict.fromkeys(ports, 0.0)
        expected = None
        for seed in range(1, _SATURATION_RUNS + 1):
            for name, port in ports.items():
                run = self.run("saturate", port, seconds, seed, *kinds)
                expected = expected or run["results"]
                if run["results"] != expected:
                    raise BenchError(f"{name} answers {run['results']}, and others {expected}")
                rates[name] = max(rates[name], run["rate"])
        return rates

    def trial(
        self, port: int | str, seconds: float, load: int, number: int, kinds: Sequence[str]
    ) -> Trial:
        """Every server gets the same arrivals at the same load and number of attempt."""
        before = strangers()
        run = self.run("poisson", port, seconds, load * 100 + number, load, *kinds)
        taken = sum(used - before.get(pid, 0) for pid, used in strangers().items())
        p50, p99 = ([kind[key] for kind in run["kinds"]] for key in ("p50_us", "p99_us"))
        return Trial(p50, p99, run["lost"], max(run["stalled"], taken / seconds))
