"""The suite's tables."""

import statistics
from collections.abc import Mapping, Sequence

from bench import stats
from bench.interrupts.measure import STALL_FACTOR
from bench.interrupts.results import Results, time_ratios
from bench.interrupts.variants import VARIANTS
from bench.report import table


def slowdown_table(results: Results, variants: Sequence[str]) -> str:
    columns = [time_ratios(results, variant) for variant in variants]
    rows = [
        [name, f"{result.plain_ms:.1f}"]
        + [f"{ratios[name] - 1:+z.1%}" if name in ratios else "stalled" for ratios in columns]
        for name, result in results.items()
    ]
    geomeans, worsts = ["geomean", ""], ["worst", ""]
    for ratios in columns:
        finished = len(ratios) == len(results)
        geomeans.append(f"{stats.geomean_slowdown(ratios.values()):.1%}" if finished else "-")
        worsts.append(f"{stats.slowdown(max(ratios.values())):.1%}" if finished else "stalled")
    return (
        "Time against plain. In the last two rows a speed-up counts as zero.\n"
        f"A stalled run was stopped at {STALL_FACTOR} times plain's time.\n\n"
        + table(["Program", "plain ms", *variants], [*rows, geomeans, worsts])
    )


def interval_table(results: Results, variants: Sequence[str]) -> str:
    def cell(program: str, variant: str) -> str:
        it = results[program].intervals.get(variant)
        if it is None:
            return "stalled"
        return f"{it.p50_ns / 1000:.2f} {it.p99_ns / 1000:6.1f} {it.delivered:4.0%}"

    periodic = [variant for variant in variants if VARIANTS[variant].period_ns]
    if not periodic:
        return ""
    rows = [[program, *(cell(program, variant) for variant in periodic)] for program in results]
    title = "Intervals: the median and p99 in µs, and the share of interrupts delivered.\n\n"
    return title + table(["Program", *periodic], rows)


def footprint_table(results: Results) -> str:
    columns: dict[str, Mapping[str, float]] = {}
    for tools in next(iter(results.values())).size:
        columns[f"{tools} size"] = {name: it.size[tools] for name, it in results.items()}
        columns[f"{tools} compile"] = {name: it.compile_time[tools] for name, it in results.items()}
    if not columns:
        return ""
    rows = [[name, *(f"{it[name]:.2f}x" for it in columns.values())] for name in results]
    ratios = [it.values() for it in columns.values()]
    rows.append(["geomean", *(f"{statistics.geometric_mean(it):.2f}x" for it in ratios)])
    rows.append(["worst", *(f"{max(it):.2f}x" for it in ratios)])
    return "Code size and compile time against plain.\n\n" + table(["Program", *columns], rows)
