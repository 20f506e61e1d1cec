"""The suite's plot: overhead, latency and coalescing against the interval, and the gaps."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench.kernel.measure import (
    FLOOD_INTERVALS,
    INTERVALS,
    TARGET_INTERVAL,
    Results,
    packets_per_call,
)


def plot(results: Results, swept: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(11, 7.5), layout="constrained")
    (cost, late), (gaps, flood) = figure.subplots(2, 2)

    for program in swept:
        more = [100 * (results.ratio(program, interval) - 1) for interval in INTERVALS]
        cost.plot(INTERVALS, more, marker="o", label=program)
    cost.set(ylabel="More instructions than plain (%)", ylim=(0, None))

    for color, name in (("C0", "p50"), ("C1", "p99")):
        values = [results.timers[interval][f"{name}_ns"] for interval in INTERVALS]
        late.plot(INTERVALS, values, marker="o", color=color, label=name)
        plain = results.timers["plain"][f"{name}_ns"]
        late.axhline(plain, color=color, linestyle="--", label=f"{name}, plain")
    late.set(ylabel="Timer to signal handler (instructions)", yscale="log")

    for program, runs in results.runs.items():
        style = {"label": program} if program in swept else {"color": "0.6", "linestyle": ":"}
        gaps.plot(runs[TARGET_INTERVAL]["gaps"], range(101), **style)
    gaps.set(
        xlabel=f"Instructions between polls, with the interval at {TARGET_INTERVAL:,}",
        ylabel="Share of polls (%), other programs in grey",
        xlim=(0, 3 * TARGET_INTERVAL),
    )

    served = [packets_per_call(results.floods[interval]) for interval in FLOOD_INTERVALS]
    flood.plot(FLOOD_INTERVALS, served, marker="o", label="polled")
    flood.axhline(packets_per_call(results.floods["plain"]), linestyle="--", label="plain")
    flood.set(ylabel="Packets for each hit or interrupt", yscale="log")

    for axes in (cost, late, flood):
        axes.set(xscale="log", xlabel="Interval (instructions)")
    for axes in (cost, late, gaps, flood):
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    figure.savefig(path, dpi=90)
