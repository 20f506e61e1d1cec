"""Runs the servers on one core and the load generator on another."""

import json
import socket
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bench.process import BenchError
from bench.runtimes.builder import Builder, Runtime
from bench.runtimes.launch import other_core, output_on, serving, strangers
from bench.servers.catalog import LIMITS_US, LOOP, Mix, count_for
from bench.servers.results import Echo, Outcome
from bench.servers.search import Curve, Trial, interleave, search

# The difference between these leaves out the cost of starting threads.
_CALIBRATION_STEPS = (640_000, 32_000_000)
_SATURATION_RUNS = 3
_ECHO_ROUNDS = 25
_ECHO_SECONDS = 0.1


class Bench:
    def __init__(self, builder: Builder, core: int, trials: int, stretch: int) -> None:
        self._builder = builder
        self._core = core
        self._generator_core = other_core(core)
        self._trials = trials
        self._stretch = stretch
        self._load = builder.native("load", [Path(__file__).with_name("load.cpp")], probed=False)
        few, many = _CALIBRATION_STEPS
        self.step_ns = (self._chain_ns(many) - self._chain_ns(few)) / (many - few)

    def _chain_ns(self, steps: int) -> float:
        command = self._builder.command(LOOP, "compute", steps)
        return steps * min(float(output_on([self._core], *command)) for _ in range(10))

    def _generate(self, mode: str, port: int, seconds: float, *words: object) -> Any:
        command = map(str, (self._load, mode, port, seconds * self._stretch, *words))
        return json.loads(output_on([self._generator_core], *command))

    def _start(
        self, stack: ExitStack, servers: Sequence[Runtime], job: str, rocksdb: bool = False
    ) -> dict[str, int]:
        """Starts them all, and returns their ports. Each sleeps while another is measured."""
        kind = socket.SOCK_STREAM if job == "echo" else socket.SOCK_DGRAM
        ports = {}
        for server in servers:
            command = self._builder.command(server, job, count_for(server, self.step_ns), rocksdb)
            ports[server.name] = stack.enter_context(serving(self._core, command, kind))
        return ports

    def _saturate(self, ports: dict[str, int], mix: Mix, kinds: Sequence[str]) -> dict[str, float]:
        rates = dict.fromkeys(ports, 0.0)
        expected = None
        for seed in range(1, _SATURATION_RUNS + 1):
            for name, port in ports.items():
                run = self._generate("saturate", port, mix.trial_seconds / 2, seed, *kinds)
                expected = expected or run["results"]
                if run["results"] != expected:
                    raise BenchError(f"{name} answers {run['results']}, and others {expected}")
                rates[name] = max(rates[name], run["rate"])
        return rates

    def mix(self, mix: Mix, servers: Sequence[Runtime]) -> Outcome:
        amounts = mix.amounts(self.step_ns)
        kinds = [f"{share}:{amount}" for (share, _), amount in zip(mix.kinds, amounts, strict=True)]
        with ExitStack() as stack:
            ports = self._start(stack, servers, "requests", mix.rocksdb)

            def attempt(name: str, load: int, number: int) -> Trial:
                # Every server gets the same arrivals at the same load and attempt.
                seed = load * 100 + number
                before = strangers()
                run = self._generate("poisson", ports[name], mix.trial_seconds, seed, load, *kinds)
                taken = sum(used - before.get(pid, 0) for pid, used in strangers().items())
                stalled = max(run["stalled"], taken / (mix.trial_seconds * self._stretch))
                p50, p99 = ([kind[key] for kind in run["kinds"]] for key in ("p50_us", "p99_us"))
                return Trial(p50, p99, run["lost"], stalled)

            outcome = Outcome(self._saturate(ports, mix, kinds), {name: Curve() for name in ports})
            searches = {
                name: search(curve, outcome.saturation, LIMITS_US, self._trials)
                for name, curve in outcome.curves.items()
            }
            interleave(searches, attempt)
        return outcome

    def echo(self, servers: Sequence[Runtime]) -> dict[str, list[Echo]]:
        with ExitStack() as stack:
            ports = self._start(stack, servers, "echo")
            runs: dict[str, list[Echo]] = {name: [] for name in ports}
            for _ in range(_ECHO_ROUNDS):
                for name, port in ports.items():
                    runs[name].append(Echo(**self._generate("echo", port, _ECHO_SECONDS)))
        return runs
