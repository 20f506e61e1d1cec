"""The experiments that run on the core model: figures 4, 5, 8 and 9, and the worst latency."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import TypeVar

from bench.sim.tools import CYCLES_PER_US, Json, Run, Simulator

RECEIVERS = ("fib", "linpack", "memops")
INTERVALS_US = (1, 2, 5, 10)
PREEMPTED = {"matmul": 1, "base64": 2}  # With how many runs.
SOURCES = ("uipi", "polling", "safepoints", "safepoints as NOPs", "probes")
QUANTA_US = (2, 5, 10, 20)
CHAINS = (10, 25, 50, 100)
NICS = (1, 2, 4, 8)
LOADS = (0.2, 0.4, 0.6, 0.8)
DRIVERS = {0: 1600, 1000: 640}  # Further cycles a packet, with how many packets.
ROUTERS = ("polling", "xui", "probes")
OFFLOADS_US = {2: 80, 20: 20}  # With how many requests.
NOISES = (0.0, 0.1, 0.25, 0.5)
WAITERS = ("spinning", "periodic", "xui", "probes")

Key = TypeVar("Key", bound=tuple[Hashable, ...])
Value = TypeVar("Value")


def _each(work: Callable[..., Value], keys: Iterable[Key]) -> dict[Key, Value]:
    """Calls work(*key) for each key, on all cores."""
    listed = list(keys)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip(listed, pool.map(lambda key: work(*key), listed), strict=True))


def _own(
    simulator: Simulator, name: str, mode: str, *arguments: object, options: Sequence[str] = ()
) -> list[Json]:
    """Runs a program that sets up its own interrupts, in the build that the mode needs."""
    built = mode in ("safepoints", "probes") or (name, mode) == ("preempt", "polling")
    program = simulator.program(name, mode if built else "plain")
    strategy = "flush" if mode == "uipi" else "track"
    if mode in ("polling", "spinning", "probes"):
        strategy = "none"
    return simulator.once(strategy, *options, program, *arguments).printed


def receivers(simulator: Simulator) -> dict[tuple[str, int], dict[str, Run]]:
    """Figure 4: the runs of each mechanism, by workload and interval."""

    def compare(workload: str, interval: int) -> dict[str, Run]:
        return simulator.compare(
            f"--interval={interval}us",
            f"--probes={simulator.program('plain', 'probes')}",
            simulator.program("plain"),
            workload,
            {5: 6, 10: 3}.get(interval, 1),
        )

    return _each(compare, product(RECEIVERS, INTERVALS_US))


def preemption(simulator: Simulator) -> dict[tuple[str, str], dict[int, Json]]:
    """Figure 5, by workload, source and quantum. A quantum of 0 is the build's own cost."""
    quanta = (0, *QUANTA_US)

    def sweep(workload: str, source: str) -> list[Json]:
        mode, *as_nops = source.split()
        arguments = workload, PREEMPTED[workload], mode, *(1000 * us for us in quanta)
        options = ["--set=safepoint_slots=1"] if as_nops else []
        return _own(simulator, "preempt", mode, *arguments, options=options)

    sweeps = _each(sweep, product(PREEMPTED, SOURCES))
    for (workload, _), points in sweeps.items():
        plain = sweeps[workload, "uipi"][0]["cycles"]
        for point in points:
            point["slowdown"] = point["cycles"] / plain - 1
            point["cost"] = (point["cycles"] - points[0]["cycles"]) / max(point["preemptions"], 1)
    return {key: dict(zip(quanta, points, strict=True)) for key, points in sweeps.items()}


def chains(simulator: Simulator) -> dict[tuple[int, str], dict[str, float]]:
    """The worst latency of each mechanism, by a chain's length and the register that it feeds."""

    def worst(loads: int, register: str) -> dict[str, float]:
        options = "--mechanisms=flush,drain,track", "--interval=10300ns"
        runs = simulator.compare(*options, simulator.program("chase"), loads, register)
        return {name: run["latency"]["max"] for name, run in runs.items() if name != "none"}

    return _each(worst, product(CHAINS, ("stack", "other")))


def router(simulator: Simulator) -> dict[tuple[int, int, str], list[Json]]:
    """Figure 8, by driver, NICs and mode: a point for each of LOADS, and then one at overload.

    Loads are shares of what polling forwards at overload, with one NIC.
    """

    def route(driver: int, nics: int, mode: str, *gaps: int) -> list[Json]:
        return _own(simulator, "router", mode, mode, nics, DRIVERS[driver], driver, *gaps)

    overload = {driver: driver // 2 + 8 for driver in DRIVERS}
    least = {it: route(it, 1, "polling", overload[it])[0]["cycles_per_packet"] for it in DRIVERS}

    def sweep(driver: int, nics: int, mode: str) -> list[Json]:
        gaps = [round(least[driver] / load) for load in LOADS]
        return route(driver, nics, mode, *gaps, overload[driver])

    return _each(sweep, product(DRIVERS, NICS, ROUTERS))


def offload(simulator: Simulator) -> dict[tuple[int, str], list[Json]]:
    """Figure 9, by a request's length and mode: a point for each of NOISES."""

    def sweep(us: int, mode: str) -> list[Json]:
        cycles = us * CYCLES_PER_US
        noises = (round(noise * cycles) for noise in NOISES)
        return _own(simulator, "offload", mode, mode, cycles, OFFLOADS_US[us], *noises)

    return _each(sweep, product(OFFLOADS_US, WAITERS))
