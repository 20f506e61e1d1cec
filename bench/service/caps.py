"""Whether the governor holds a cap under a flood, and how much of the cap it uses."""

import argparse
from collections import defaultdict
from statistics import median

from bench.report import table, write_json
from bench.service.flood import CAPS, Figures, run_flood
from bench.targets import Target, as_data, worst_of

_SINGLE = {"faults": "--only faults", "ring": "--only ring"}
_FLOODS = {**_SINGLE, "both": ""}
_UNCAPPED = ("", "--coalesce 13")
_MINIMUM = 100_000
_GUARANTEED = f"--cap 1 --min-rate {_MINIMUM}"

# By flood and policy.
_Results = dict[tuple[str, str], Figures]


def _measure(options: argparse.Namespace) -> _Results:
    """The cases take turns. Each figure is the median of its runs."""
    cases = [
        *((flood, policy, 1) for flood in _SINGLE for policy in _UNCAPPED),
        *((flood, f"--cap {cap}", 3) for flood in _FLOODS for cap in CAPS),
        *((flood, f"--cap {cap} --back-off", 1) for flood in _SINGLE for cap in CAPS),
        ("ring", _GUARANTEED, 1),
    ]
    runs = defaultdict(list)
    for _ in range(options.repeats):
        for flood, policy, rounds in cases:
            words = f"{_FLOODS[flood]} {policy}".split()
            runs[flood, policy].append(run_flood(options, *words, rounds=rounds, phase_ms=80))
    return {
        case: {name: median(run[name] for run in figures) for name in figures[0]}
        for case, figures in runs.items()
    }


def _use_of_cap(results: _Results, flood: str, policy: str) -> float | None:
    """The rate over what the cap could serve, at the least cost that a request has without one.

    With both floods the mix of cheap and dear requests varies, so there is no such cost.
    """
    if flood not in _SINGLE or policy in (*_UNCAPPED, _GUARANTEED):
        return None
    best = max(results[flood, it]["served"] / results[flood, it]["busy"] for it in _UNCAPPED)
    return results[flood, policy]["served"] / (best * int(policy.split()[1]))


def _judge(results: _Results) -> list[Target]:
    targets = []
    for cap in CAPS:
        policy = f"--cap {cap}"
        lost = {flood: 1 - results[flood, policy]["speed"] / 100 for flood in _FLOODS}
        used, worst = min((_use_of_cap(results, it, policy) or 0, it) for it in _SINGLE)
        targets += [
            worst_of(f"Victim's slowdown, cap of {cap}%", (cap + 1) / 100, lost),
            Target(f"Use of a cap of {cap}%", 0.9, used, note=worst, at_least=True),
        ]
    return targets


def run(options: argparse.Namespace) -> list[Target]:
    results = _measure(options)
    rows = [
        [
            f"{flood} {policy}",
            f"{100 - figures['speed']:.1f}%",
            f"{figures['busy']:.2f}%",
            f"{figures['served']:,.0f}",
            "" if (used := _use_of_cap(results, flood, policy)) is None else f"{used:.0%}",
        ]
        for (flood, policy), figures in results.items()
    ]
    print(table(["Flood and policy", "slowdown", "busy", "requests/s", "use of cap"], rows))
    targets = _judge(results)
    data = [{"flood": flood, "policy": policy, **it} for (flood, policy), it in results.items()]
    write_json(options.work / "service-caps.json", {"runs": data, "targets": as_data(targets)})
    return targets
