"""Checks of the core model itself: its calibration, and its agreement with llvm-mca."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path

from bench.process import output
from bench.report import table
from bench.sim.tools import PROGRAMS, Simulator
from bench.targets import Target, any_missed, verdict_table, worst_of

_TURNS = 2000  # As in loops.s.
_LLVM_UNITS = ("--set", "int_alus=5", "--set", "multipliers=1")


@dataclass(frozen=True)
class Pair:
    """A figure of the model, beside the one that it is compared with."""

    name: str
    model: float
    reference: float

    @property
    def error(self) -> float:
        return self.model / self.reference - 1


def pair_table(title: str, reference: str, pairs: list[Pair], form: str = "{:.0f}") -> str:
    rows = [
        [it.name, form.format(it.model), form.format(it.reference), f"{it.error:+.0%}"]
        for it in pairs
    ]
    return table([title, "model", reference, "error"], rows)


def calibration(simulator: Simulator) -> list[Pair]:
    """Table 2, the timeline of figure 2, and the timer's delivery, in cycles."""
    uipi = simulator.once("flush", simulator.program("uipi"))
    (printed,) = uipi.printed
    costs = simulator.compare("--mechanisms", "flush,timer", simulator.program("plain"), "count", 1)
    return [
        Pair("senduipi to arrival", uipi["timeline"]["send"], 380),
        Pair("arrival to ON cleared", uipi["timeline"]["notice"], 424),
        Pair("ON cleared to handler", uipi["timeline"]["deliver"], 262),
        Pair("uiret", uipi["timeline"]["uiret"], 10),
        Pair("end to end", printed["end_to_end"], 1360),
        Pair("receiver's cost", costs["flush"]["cycles_per_interrupt"], 720),
        Pair("senduipi", printed["senduipi"], 383),
        Pair("clui", printed["clui"], 2),
        Pair("stui", printed["stui"], 32),
        Pair("timer's delivery", costs["timer"]["cycles_per_interrupt"], 105),
    ]


def against_mca(simulator: Simulator) -> list[Pair]:
    """Cycles a turn of each loop, with as many units as LLVM's model has."""
    options = ["-mcpu=sapphirerapids", f"-iterations={_TURNS}", "-json", "-all-views=false"]
    regions = json.loads(output("llvm-mca-22", *options, "-summary-view", PROGRAMS / "loops.s"))
    return [
        Pair(
            region["Name"],
            simulator.once("none", *_LLVM_UNITS, simulator.program("loops"), index)["cycles"]
            / _TURNS,
            region["SummaryView"]["TotalCycles"] / _TURNS,
        )
        for index, region in enumerate(regions["CodeRegions"])
    ]


def judge(calibrated: list[Pair], loops: list[Pair]) -> list[Target]:
    alike = {it.name: abs(it.error) for it in loops if not it.name.startswith("differs_")}
    return [
        worst_of("Calibration: worst error", 0.1, {it.name: abs(it.error) for it in calibrated}),
        worst_of(f"llvm-mca: worst error of {len(alike)} loops", 0.15, alike),
    ]


def tables(calibrated: list[Pair], loops: list[Pair]) -> list[str]:
    return [
        pair_table("Calibration and figure 2 (cycles)", "paper", calibrated, "{:.1f}"),
        pair_table("Loop (cycles a turn)", "llvm-mca", loops, "{:.2f}"),
    ]


def main(build: str, work: str) -> int:
    simulator = Simulator(Path(build), Path(work))
    results = calibration(simulator), against_mca(simulator)
    targets = judge(*results)
    print(*tables(*results), verdict_table(targets), sep="\n\n")
    return int(any_missed(targets))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
