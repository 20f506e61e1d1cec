"""Runs the example in which a process floods a host that computes."""

import argparse

from bench.process import output

CAPS = (1, 5, 25)

# By the first word of each line that the example prints. Shares are in percent.
Figures = dict[str, float]


def run_flood(options: argparse.Namespace, *words: object, rounds: int, phase_ms: int) -> Figures:
    common = ("--core", options.core, "--rounds", rounds, "--phase", phase_ms)
    text = output(options.build / "examples/flood", *map(str, (*common, *words)))
    return {name: float(value) for name, value, *_ in map(str.split, text.splitlines())}
