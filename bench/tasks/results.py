"""The suite's table and targets."""

from collections.abc import Sequence

from bench.report import table
from bench.runtimes.builder import NUDGE
from bench.targets import TIMES, Target

# By figure, then by runtime.
Figures = dict[str, dict[str, float]]

OPERATIONS = ("yield", "spawn", "handoff")
INTERVAL_NS = 5000

_NS = "{:,.0f} ns"
_US = "{:.1f} us"
_KIB = "{:.1f} KiB"
_SHARE = "{:.2%}"
_ROWS = {
    "switch": ("Bare switch", _NS),
    "yield": ("Yield", _NS),
    "spawn": ("Spawn and join", _NS),
    "handoff": ("Condition hand-off", _NS),
    "preemption": ("One preemption", _NS),
    "descriptor p50": ("Descriptor to handler, p50", _US),
    "descriptor p99": ("Descriptor to handler, p99", _US),
    "spinning p50": ("  a thread that only reads, p50", _US),
    "spinning p99": ("  a thread that only reads, p99", _US),
    "scaling": ("Two cores against one", TIMES),
    "memory": ("Memory for each live task", _KIB),
    "idle": ("CPU when idle", _SHARE),
}


def figure_table(figures: Figures, names: Sequence[str]) -> str:
    rows = [
        [title, *(form.format(figures[key][it]) if it in figures[key] else "" for it in names)]
        for key, (title, form) in _ROWS.items()
        if key in figures
    ]
    return table(["", *names], rows)


def judge(figures: Figures) -> list[Target]:
    ours = {key: values[NUDGE.name] for key, values in figures.items() if NUDGE.name in values}

    def own(key: str, limit: float, at_least: bool = False) -> Target:
        title, form = _ROWS[key]
        return Target(title, limit, ours.get(key), form, at_least=at_least)

    def ratio(key: str, rival: str, limit: float, rivals: dict[str, float]) -> Target:
        title = f"{_ROWS[key][0]}, over {rival}"
        if key not in ours or not rivals:
            return Target(title, limit, None, TIMES)
        best = min(rivals, key=lambda name: rivals[name])
        note = f"{ours[key]:.1f} ns; {best} {rivals[best]:.1f} ns"
        return Target(title, limit, ours[key] / rivals[best], TIMES, note)

    def against_peers(key: str, limit: float) -> Target:
        peers = {name: ns for name, ns in figures.get(key, {}).items() if name != NUDGE.name}
        return ratio(key, "the best peer", limit, peers)

    bare = {"switch": ours["switch"]} if "switch" in ours else {}
    return [
        ratio("yield", "the bare switch", 35 / 20, bare),
        against_peers("yield", 1),
        against_peers("spawn", 0.5),
        against_peers("handoff", 0.5),
        own("preemption", 150),
        own("descriptor p99", INTERVAL_NS / 1000 + 5),
        own("scaling", 1.9, at_least=True),
        own("memory", 16),
        own("idle", 0.005),
    ]
