"""Runs the workloads in a plain guest and in a polled one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bench.process import BenchError
from kernel import packets
from kernel.machine import Machine, Report, reports

# In instructions, which are nanoseconds to the guest.
TARGET_INTERVAL = 5000
INTERVALS = (500, 1000, 2000, TARGET_INTERVAL, 20_000, 100_000)
FLOOD_INTERVALS = (TARGET_INTERVAL, 100_000, 300_000, 1_000_000, 3_000_000)
ADAPTIVE_HIT_RATE = 400
_FLOOD_MS = 200
_FLOOD_RATE = 5000
_TIMERS = 1000


@dataclass
class Results:
    """The reports of the plain kernel are under "plain", and the others under their intervals."""

    runs: dict[str, dict[int | str, Report]] = field(default_factory=dict)
    timers: dict[int | str, Report] = field(default_factory=dict)
    floods: dict[int | str, Report] = field(default_factory=dict)

    def ratio(self, program: str, interval: int) -> float:
        runs = self.runs[program]
        return float(runs[interval]["instructions"] / runs["plain"]["instructions"])


def packets_per_call(flood: Report) -> float:
    return float(flood["packets"] / flood["handler_calls"])


def _run(machine: Machine, path: str) -> Report:
    return {name: value for report in reports(machine.run(path)) for name, value in report.items()}


def _check_polled(what: str, report: Report) -> Report:
    if report["status"] != 0 or any(report["kernel_traps"] + report["polled_traps"]):
        raise BenchError(f"{what} did not run polled throughout: {report}")
    return report


def measure_plain(machine: Machine, programs: Sequence[str], results: Results) -> None:
    for program in programs:
        results.runs[program] = {"plain": _run(machine, f"/plain/{program}")}
    results.timers["plain"] = machine.report(f"plain timers {_TIMERS}")
    results.floods["plain"] = packets.flood(machine, "plain", _FLOOD_MS, _FLOOD_RATE)


def _flood(machine: Machine) -> Report:
    return _check_polled("the flood", packets.flood(machine, "work", _FLOOD_MS, _FLOOD_RATE))


def measure_polled(machine: Machine, swept: Sequence[str], results: Results) -> None:
    """Runs every program at the target's interval, and those of `swept` at the others."""
    for program in results.runs:
        machine.run(f"set grant /polled/{program} & set grant /recorded/{program}")
    for interval in INTERVALS:
        machine.run(f"set interval_ns {interval}")
        for program in results.runs if interval == TARGET_INTERVAL else swept:
            report = _check_polled(program, _run(machine, f"/polled/{program}"))
            if report["checksum"] != results.runs[program]["plain"]["checksum"]:
                raise BenchError(f"{program} gave another result when it was polled")
            if interval == TARGET_INTERVAL:  # Recording adds instructions, so it has its own run.
                report["gaps"] = _run(machine, f"/recorded/{program} gaps")["gaps"]
            results.runs[program][interval] = report
        machine.run("work compute 50")
        results.timers[interval] = _check_polled("timers", machine.report(f"work timers {_TIMERS}"))
    for interval in FLOOD_INTERVALS:
        machine.run(f"set interval_ns {interval}")
        results.floods[interval] = _flood(machine)
    machine.run(f"set interval_ns {TARGET_INTERVAL}")
    machine.run(f"set max_hit_rate {ADAPTIVE_HIT_RATE}")
    results.floods["adaptive"] = _flood(machine)
