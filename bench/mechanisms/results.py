"""The suite's tables, plot and targets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from bench import stats
from bench.mechanisms.measure import (
    LIMIT_US,
    MODES,
    NO_PREEMPTION,
    QUANTA_US,
    SATURATION,
    Costs,
    Loads,
    Slowdowns,
)
from bench.report import table
from bench.targets import TIMES, Target, worst_of

_COLORS = {name: f"C{index}" for index, name in enumerate(MODES)}
_HEADER = [f"{us} µs" for us in QUANTA_US]
_COLUMNS = 4


@dataclass
class Results:
    mechanisms: list[str]
    slowdowns: Mapping[str, Slowdowns] = field(default_factory=dict)
    costs: Mapping[str, Costs] = field(default_factory=dict)
    loads: Loads = field(default_factory=dict)

    def mean_slowdown(self, name: str, us: int) -> float:
        return stats.geomean_slowdown(it[name][us].ratio for it in self.slowdowns.values())

    def highest(self, name: str) -> list[int]:
        return [self.loads[name, us].highest(LIMIT_US) for us in QUANTA_US]

    def tables(self) -> list[str]:
        found = []
        if self.slowdowns:
            rows = []
            for name in self.mechanisms:
                runs = [[it[name][us] for it in self.slowdowns.values()] for us in QUANTA_US]
                rows += [
                    [
                        f"{name}: geomean",
                        *(f"{self.mean_slowdown(name, us):.1%}" for us in QUANTA_US),
                    ],
                    ["  worst", *(f"{max(it.ratio for it in its) - 1:.1%}" for its in runs)],
                    [
                        "  fewest delivered",
                        *(f"{min(it.delivered for it in its):.0%}" for its in runs),
                    ],
                ]
            found.append(table(["Slowdown", *_HEADER], rows))
        if self.costs:
            header = ["Cost (ns)", "interrupt", "preemption", "timer thread", "idle CPU"]
            rows = [
                [
                    name,
                    *map("{:.0f}".format, (it.interrupt_ns, it.preemption_ns, it.timer_ns)),
                    f"{it.idle:.2%}",
                ]
                for name, it in self.costs.items()
            ]
            found.append(table(header, rows))
        if self.loads:
            rows = [[name, *map(str, self.highest(name))] for name in self.mechanisms]
            without = self.loads[NO_PREEMPTION].highest(LIMIT_US)
            found.append(
                table([f"Load at a p99 of {LIMIT_US} µs", *_HEADER], rows)
                + f"\nWithout preemption: {without}. Saturation: {SATURATION:.0f}."
            )
        return found

    def targets(self) -> list[Target]:
        """The default must not be the wrong choice, and no mechanism may cost an idle program."""
        best = {name: max(self.highest(name)) for name in self.mechanisms if self.loads}
        rival = max((load for name, load in best.items() if name != "probes"), default=0)
        ratio = best["probes"] / rival if rival and "probes" in best else None
        return [
            Target("Probes' load over the best other's", 0.9, ratio, TIMES, at_least=True),
            worst_of(
                "CPU while every task sleeps",
                0.01,
                {name: it.idle for name, it in self.costs.items()},
            ),
        ]

    def _draw_slowdown(self, axes: Any, title: str, values: Mapping[str, list[float]]) -> None:
        for name, shown in values.items():
            axes.plot(QUANTA_US, [100 * it for it in shown], ".-", color=_COLORS[name], label=name)
        axes.set(title=title, xlabel="Period (µs)", ylabel="Slowdown (%)", xscale="log")
        axes.set_yscale("symlog", linthresh=10)
        axes.set_ylim(0, 500)
        axes.set_yticks((0, 5, 10, 30, 100, 300))

    def _draw_costs(self, axes: Any) -> None:
        names = list(self.costs)
        for shift, part, hatch in ((-0.2, "interrupt", ""), (0.2, "preemption", "//")):
            bars = axes.bar(
                [index + shift for index in range(len(names))],
                [getattr(it, f"{part}_ns") for it in self.costs.values()],
                0.4,
                color=[_COLORS[name] for name in names],
                hatch=hatch,
            )
            axes.bar_label(bars, fmt="%.0f", fontsize=8)
        axes.set(title="Interrupt, and preemption (hatched)", ylabel="ns", yscale="log")
        axes.set_xticks(range(len(names)), names)
        axes.set_ylim(bottom=10)

    def _draw_loads(self, axes: Any) -> None:
        for name in self.mechanisms:
            axes.plot(
                QUANTA_US, [it / 1000 for it in self.highest(name)], ".-", color=_COLORS[name]
            )
        without = self.loads[NO_PREEMPTION].highest(LIMIT_US) / 1000
        axes.axhline(without, color="grey", linestyle=":", label="no preemption")
        axes.set(
            title=f"Highest load at a p99 of {LIMIT_US} µs",
            xlabel="Quantum (µs)",
            ylabel="Thousand requests a second",
            xscale="log",
            ylim=(0, SATURATION / 1000),
        )
        axes.legend(frameon=False)

    def plot(self, path: Path) -> None:
        count = len(self.slowdowns) + sum(map(bool, (self.slowdowns, self.costs, self.loads)))
        rows = -(-count // _COLUMNS)
        figure = Figure(figsize=(14, 3.2 * rows), layout="constrained")
        panels = (figure.add_subplot(rows, _COLUMNS, number + 1) for number in range(count))
        for program, its in self.slowdowns.items():
            values = {name: [stats.slowdown(it.ratio) for it in its[name].values()] for name in its}
            self._draw_slowdown(next(panels), program, values)
        if self.slowdowns:
            means = {
                name: [self.mean_slowdown(name, us) for us in QUANTA_US] for name in self.mechanisms
            }
            self._draw_slowdown(next(panels), "Geomean", means)
            figure.axes[0].legend(frameon=False)
        if self.costs:
            self._draw_costs(next(panels))
        if self.loads:
            self._draw_loads(next(panels))
        for axes in figure.axes:
            axes.grid(alpha=0.3)
            axes.yaxis.set_major_formatter("{x:g}")
            if axes.get_xscale() == "log":
                axes.set_xticks(QUANTA_US, map(str, QUANTA_US))
        figure.savefig(path, dpi=80)
