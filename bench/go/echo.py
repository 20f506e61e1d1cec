"""The latency of an echo beside a goroutine that spins, on one P."""

import socket
import statistics
import time
from collections.abc import Mapping, Sequence
from contextlib import ExitStack

from bench.go.variants import STOCK, Programs, Variant
from bench.report import table
from bench.runtimes.launch import serving
from bench.servers.generator import Generator
from bench.servers.search import Trial

_RATE = 1000
_ROUNDS = 9
_SECONDS = 0.4
# A reply is lost unless it comes within 2.5% of the trial's length after its end.
_STOCK_SECONDS = 1.2
# A server spins for 0.1 s after the last request.
_COOLING_SECONDS = 0.15
_MOST_VOIDS = 3

Trials = Mapping[str, Sequence[Trial]]


def measure(
    programs: Programs, generator: Generator, core: int, variants: Sequence[Variant]
) -> Trials:
    trials: dict[str, list[Trial]] = {variant.name: [] for variant in variants}
    with ExitStack() as stack:
        ports = {
            it: stack.enter_context(serving(core, programs.command(it, "echo"), socket.SOCK_DGRAM))
            for it in variants
        }
        for number in range(_ROUNDS):
            for variant, port in ports.items():
                seconds = _STOCK_SECONDS if variant == STOCK else _SECONDS
                for _ in range(1 if variant == STOCK else 1 + _MOST_VOIDS):
                    trial = generator.trial(port, seconds, _RATE, number, ["1:1"])
                    time.sleep(_COOLING_SECONDS)
                    if not trial.is_stalled:
                        break
                trials[variant.name].append(trial)
    return trials


def p99_us(trials: Sequence[Trial]) -> float:
    return statistics.median(trial.p99_us[0] for trial in trials)


def gain(trials: Trials, name: str) -> float:
    return p99_us(trials[STOCK.name]) / p99_us(trials[name])


def summary(trials: Trials) -> str:
    rows = [
        [
            name,
            f"{statistics.median(trial.p50_us[0] for trial in runs):,.0f} us",
            f"{p99_us(runs):,.0f} us",
            f"{gain(trials, name):.0f}x",
        ]
        for name, runs in trials.items()
    ]
    return table(["Echo beside a spinner", "p50", "p99", "gain"], rows)
