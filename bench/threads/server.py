"""A thread-per-connection server under short and long requests: one binary, run in two ways."""

import socket
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench.report import table
from bench.runtimes.builder import HERE as RUNTIMES
from bench.runtimes.builder import Builder
from bench.runtimes.launch import serving
from bench.servers.catalog import BIMODAL, LIMITS_US
from bench.servers.generator import Generator
from bench.servers.measure import step_ns
from bench.servers.search import Curve, Steps, Trial, interleave, search, settle
from bench.targets import TIMES, Target

KERNEL = "kernel threads"
TASKS = "nudge run"

_BUSY_SHARE = 0.7
_TRIALS = 3
_TRIALS_WHEN_BUSY = 5


@dataclass(frozen=True)
class Outcome:
    """By way of running: the requests a second when saturated, and the search."""

    rates: Mapping[str, float]
    curves: Mapping[str, Curve]

    @property
    def saturation(self) -> float:
        return max(self.rates.values())

    @property
    def busy_load(self) -> int:
        return round(_BUSY_SHARE * self.saturation)

    def table(self) -> str:
        rows = [
            [
                name,
                f"{self.rates[name]:,.0f}",
                *(f"{curve.highest(limit):,}" for limit in LIMITS_US),
                f"{curve.points[self.busy_load].p99_us[0]:,.0f} us",
                f"{curve.points[self.busy_load].p99_us[-1]:,.0f} us",
            ]
            for name, curve in self.curves.items()
        ]
        limits = [f"p99 <= {limit} us" for limit in LIMITS_US]
        busy = [f"{kind} p99 at {_BUSY_SHARE:.0%}" for kind in ("short", "long")]
        return table([BIMODAL.title, "saturated", *limits, *busy], rows)


def _steps(curve: Curve, outcome: Outcome) -> Steps:
    yield from search(curve, outcome.saturation, LIMITS_US, _TRIALS)
    yield from settle(curve, outcome.busy_load, LIMITS_US, _TRIALS_WHEN_BUSY)


def measure(builder: Builder, nudge_run: Sequence[str], core: int) -> Outcome:
    sources = [Path(__file__).resolve().with_name("server.cpp"), RUNTIMES / "spin.cpp"]
    program = str(builder.native("http", sources, probed=True))
    generator = Generator(builder, core)
    amounts = BIMODAL.amounts(step_ns(builder, core))
    kinds = [f"{share}:{amount}" for (share, _), amount in zip(BIMODAL.kinds, amounts, strict=True)]
    with ExitStack() as stack:
        ports = {
            name: f"http:{stack.enter_context(serving(core, command, socket.SOCK_STREAM))}"
            for name, command in {KERNEL: [program], TASKS: [*nudge_run, program]}.items()
        }

        def attempt(name: str, load: int, number: int) -> Trial:
            return generator.trial(ports[name], BIMODAL.trial_seconds, load, number, kinds)

        rates = generator.saturate(ports, BIMODAL.trial_seconds, kinds)
        outcome = Outcome(rates, {name: Curve() for name in ports})
        interleave({name: _steps(it, outcome) for name, it in outcome.curves.items()}, attempt)
    return outcome


def judge(outcome: Outcome | None) -> list[Target]:
    tight, loose = LIMITS_US
    gain = tail = None
    note = ""
    if outcome:
        ours, kernel = outcome.curves[TASKS], outcome.curves[KERNEL]
        # If kernel threads held no load, they are credited with the least that they were given.
        theirs = max(kernel.highest(loose), min(kernel.points))
        gain, note = ours.highest(loose) / theirs, f"{ours.highest(loose):,}; {theirs:,}"
        tail = ours.points[outcome.busy_load].tail_us
    return [
        Target(f"Load at p99 {loose} us, over {KERNEL}", 4, gain, TIMES, note, at_least=True),
        Target(f"Short p99 at {_BUSY_SHARE:.0%} of saturation", tight, tail, "{:.0f} us"),
    ]
