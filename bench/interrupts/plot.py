"""The suite's plot: slowdown and p99 interval, for each program and variant."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench import stats
from bench.interrupts.results import Results, time_ratios
from bench.interrupts.variants import VARIANTS


def plot(results: Results, variants: Sequence[str], path: Path) -> None:
    figure = Figure(figsize=(11, 2 + 0.28 * len(results)), layout="constrained")
    cost, tail = figure.subplots(1, 2, sharey=True)
    row = {program: index for index, program in enumerate(results)}
    for variant in variants:
        index = list(VARIANTS).index(variant)
        style = {"color": f"C{index}", "marker": "..sod+x^v"[index % 9], "alpha": 0.8}
        ratios = time_ratios(results, variant)
        stalls = len(results) - len(ratios)
        cost.scatter(
            [100 * stats.slowdown(ratio) for ratio in ratios.values()],
            [row[program] for program in ratios],
            label=f"{variant} ({stalls} stalled)" if stalls else variant,
            clip_on=False,
            **style,
        )
        timed = [program for program in results if variant in results[program].intervals]
        period = VARIANTS[variant].period_ns
        tail.scatter(
            [results[program].intervals[variant].p99_ns / period for program in timed],
            [row[program] for program in timed],
            **style,
        )
    cost.set_xscale("symlog", linthresh=10, linscale=2)
    cost.set_xlim(0, max(15, 1.5 * cost.get_xlim()[1]))
    cost.set(xlabel="Slowdown against plain (%)", yticks=list(row.values()), yticklabels=list(row))
    cost.invert_yaxis()
    if variants:
        cost.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=3, frameon=False)
    tail.set_xlim(0.9, max(2, tail.get_xlim()[1]))
    tail.set_xscale("log", base=2)
    tail.set_xlabel("p99 interval over the request")
    for axes in (cost, tail):
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=130)
