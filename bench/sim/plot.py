"""The suite's plot: a panel for each part of each figure."""

import math
from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from bench.sim.figures import Panel

_COLUMNS = 4


def plot(panels: Sequence[Panel], path: Path) -> None:
    rows = math.ceil(len(panels) / _COLUMNS)
    figure = Figure(figsize=(4.2 * _COLUMNS, 3.2 * rows), layout="constrained")
    for number, panel in enumerate(panels, 1):
        axes = figure.add_subplot(rows, _COLUMNS, number)
        colors = {name: f"C{index}" for index, name in enumerate(panel.lines)} | {"probes": "black"}
        for name, values in panel.lines.items():
            axes.plot(panel.xs, values, ".-", label=name, color=colors[name])
        for name, x, y in panel.paper:
            axes.plot(x, y, "*", color=colors[name], markersize=13, markeredgecolor="black")
        axes.set(xlabel=panel.x_name, ylabel=panel.y_name, yscale="log" if panel.log else "linear")
        axes.set_title(panel.title, fontsize=10)
        axes.grid(alpha=0.3)
        axes.legend(frameon=False, fontsize=8)
    figure.suptitle("Lines are simulated. Stars are numbers from the paper's text.")
    figure.savefig(path, dpi=80)
