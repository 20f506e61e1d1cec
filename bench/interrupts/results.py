"""Reduces runs to figures, and judges them against the targets."""

import statistics
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from bench import stats
from bench.interrupts.builder import Footprint
from bench.interrupts.measure import Measurement
from bench.interrupts.variants import VARIANTS
from bench.targets import TIMES, Target, worst_of


@dataclass(frozen=True)
class Intervals:
    """The gaps between a handler's calls: each figure is the median over layouts."""

    p50_ns: float
    p99_ns: float
    max_ns: float
    # Calls in the timed runs, as a fraction of those asked for. Shows gaps too rare for p99.
    delivered: float


@dataclass(frozen=True)
class Result:
    """One program's figures. Ratios are against plain; a variant that stalled has None."""

    plain_ms: float
    time: dict[str, float | None]
    intervals: dict[str, Intervals]
    size: dict[str, float]
    compile_time: dict[str, float]


Results = Mapping[str, Result]


def _intervals(measured: Measurement, period_ns: int) -> Intervals:
    timed = [run for repeats in measured.timed for run in repeats]
    return Intervals(
        statistics.median(run.p50_ns for run in measured.recorded),
        statistics.median(run.p99_ns for run in measured.recorded),
        statistics.median(run.max_ns for run in measured.recorded),
        statistics.median(run.interrupts * period_ns / run.cpu_ns for run in timed),
    )


def summarize(
    measured: Mapping[str, Measurement], footprints: Mapping[str, Footprint], clock: str
) -> Result:
    def times(variant: str) -> stats.Samples:
        return [
            [run.cpu_ns if clock == "cpu" else run.wall_ns for run in repeats]
            for repeats in measured[variant].timed
        ]

    plain = footprints["plain"]
    probed = {name: footprint for name, footprint in footprints.items() if name != "plain"}
    return Result(
        plain_ms=stats.typical(times("plain")) / 1e6,
        time={
            name: None if runs.stalled else stats.time_ratio(times(name), times("plain"))
            for name, runs in measured.items()
            if name != "plain"
        },
        intervals={
            name: _intervals(runs, VARIANTS[name].period_ns)
            for name, runs in measured.items()
            if runs.recorded and not runs.stalled
        },
        size={name: it.text_bytes / plain.text_bytes for name, it in probed.items()},
        compile_time={
            name: it.compile_seconds / plain.compile_seconds for name, it in probed.items()
        },
    )


def column(results: Results, figure: Callable[[Result], float | None]) -> dict[str, float]:
    """One figure, for each program that has it."""
    figures = {program: figure(result) for program, result in results.items()}
    return {program: value for program, value in figures.items() if value is not None}


def time_ratios(results: Results, variant: str) -> dict[str, float]:
    return column(results, lambda result: result.time.get(variant))


def _geomean_slowdown(name: str, limit: float, ratios: Mapping[str, float]) -> Target:
    return Target(name, limit, stats.geomean_slowdown(ratios.values()) if ratios else None)


def _geomean_ratio(name: str, limit: float, ratios: Mapping[str, float]) -> Target:
    if not ratios:
        return Target(name, limit, None, TIMES)
    worst = worst_of(name, limit, ratios)
    note = f"worst {worst.value:.2f}x, {worst.note}"
    return Target(name, limit, statistics.geometric_mean(ratios.values()), TIMES, note)


def judge(results: Results) -> list[Target]:
    period = VARIANTS["5us"].period_ns
    ratios = time_ratios(results, "5us")
    slowdowns = {program: stats.slowdown(ratio) for program, ratio in ratios.items()}
    gaps = {name: it.intervals["5us"] for name, it in results.items() if "5us" in it.intervals}
    errors = {program: abs(it.p50_ns - period) / period for program, it in gaps.items()}
    tails = {program: it.p99_ns / period for program, it in gaps.items()}
    sizes = column(results, lambda result: result.size.get("nudge"))
    compile_times = column(results, lambda result: result.compile_time.get("nudge"))
    return [
        _geomean_slowdown("Slowdown at 5 µs, geomean", 0.03, ratios),
        worst_of("Slowdown at 5 µs, worst program", 0.10, slowdowns),
        _geomean_slowdown("Slowdown at 1 µs, geomean", 0.08, time_ratios(results, "1us")),
        _geomean_slowdown("Slowdown with no handler, geomean", 0.02, time_ratios(results, "idle")),
        worst_of("Error of the median interval, worst program", 0.05, errors),
        worst_of("p99 interval over the request, worst program", 1.5, tails, TIMES),
        _geomean_ratio("Code size, geomean", 1.25, sizes),
        _geomean_ratio("Compile time, geomean", 1.2, compile_times),
    ]
