"""The module runs a granted program with interrupts off, on Debian's own kernel."""

import errno
from collections.abc import Iterator

import pytest

from kernel.machine import Machine, Setup, reports

pytestmark = pytest.mark.full


@pytest.fixture(scope="module")
def machine(x86_64: Setup) -> Iterator[Machine]:
    with Machine(x86_64) as machine:
        machine.run("load")
        machine.run("set grant /bin/work")
        yield machine


def test_interrupts_are_off_and_polls_find_them(machine: Machine) -> None:
    report = machine.report("on 1 work compute 200")
    assert report["status"] == 0
    assert report["masked"] > 0.9 * report["samples"]
    assert 10 < report["hits"][1] < report["polls"][1] / 20


def test_timers(machine: Machine) -> None:
    report = machine.report("on 1 work timers 100")
    assert report["least_ns"] >= 0 and report["hits"][1] >= 50


def test_time_slices(machine: Machine) -> None:
    both = reports(machine.run("on 1 work compute 100 & on 1 plain compute 100"))
    polled, ordinary = sorted(both, key=lambda report: report["status"])
    assert polled["masked"] > 0 == ordinary["masked"]
    assert min(polled["preempted"], ordinary["preempted"]) >= 5


def test_threads_children_faults_and_closed_descriptors(machine: Machine) -> None:
    child, parent = reports(machine.run("on 1 work family"))
    assert (child["status"], parent["status"], parent["thread"]) == (1, 0, 0)


def test_the_watchdogs_cpu_keeps_its_interrupts(machine: Machine) -> None:
    report = machine.report("on 0 work compute 10")
    assert (report["status"], report["masked"]) == (-errno.EAGAIN, 0)


def test_unloading(machine: Machine) -> None:
    machine.run("unload")
    assert machine.report("on 1 work compute 10")["status"] == -errno.ENOENT
    machine.run("load")
    machine.run("set grant /bin/work")
    assert machine.report("on 1 work compute 10")["status"] == 0
