"""The suite's plot: slowdown and p99 interval, for each program and variant."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench import stats
from bench.interrupts.results import Results, time_ratios
from bench.interrupts.variants import VARIANTS

_LONGEST_SHOWN = 3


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
        tails = [results[program].intervals[variant].p99_ns / period for program in timed]
        tail.scatter(
            [min(ratio, _LONGEST_SHOWN) for ratio in tails],
            [row[program] for program in timed],
            **style,
        )
    cost.set_xscale("symlog", linthresh=10, linscale=2)
    right = max(15, 1.5 * cost.get_xlim()[1])
    cost.set_xticks([0, 3, 5, 10, 30, 100, 300, 1000])
    cost.set_xlim(0, right)
    cost.set(xlabel="Slowdown against plain (%)", yticks=list(row.values()), yticklabels=list(row))
    cost.invert_yaxis()
    if variants:
        cost.legend(loc="lower left", bbox_to_anchor=(0, 1), ncol=3, frameon=False)
    tail.set_xlim(0.9, _LONGEST_SHOWN + 0.1)
    tail.set_xlabel(f"p99 interval over the request (cut off at {_LONGEST_SHOWN})")
    for axes in (cost, tail):
        axes.xaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    figure.savefig(path, dpi=130)
