"""On both processors, only a privileged user grants polling, and no program can abuse it."""

import errno
import signal
from collections.abc import Iterator

import pytest

from kernel.machine import Machine, Setup, reports


@pytest.fixture(scope="module", params=["riscv64", pytest.param("x86_64", marks=pytest.mark.full)])
def booted(request: pytest.FixtureRequest) -> Iterator[Machine]:
    setup: Setup = request.getfixturevalue(request.param)
    with Machine(setup) as machine:
        if setup.arch == "x86_64":
            machine.run("load")
        yield machine


@pytest.fixture
def machine(booted: Machine) -> Machine:
    booted.run("set grant /bin/work")
    return booted


def on_last(machine: Machine, command: str) -> str:
    """On x86-64, the first CPU keeps its interrupts."""
    return f"on {machine.setup.cpus - 1} {command}"


def status_of(machine: Machine, program: str) -> int:
    return machine.report(on_last(machine, f"{program} timers 5"))["status"]


def test_a_grant_takes_privilege_and_serves_every_user(machine: Machine) -> None:
    assert status_of(machine, "copy") == -errno.EPERM
    assert "Permission denied" in machine.run("nobody set grant /bin/copy", must_succeed=False)
    assert status_of(machine, "nobody copy") == -errno.EPERM
    machine.run("set grant /bin/copy")
    assert status_of(machine, "nobody copy") == 0
    assert "Text file busy" in machine.run("set /bin/copy changed", must_succeed=False)
    machine.run("set revoke /bin/copy")
    assert status_of(machine, "copy") == -errno.EPERM


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("/bin/plain", "Exec format error"),
        ("/bin", "Exec format error"),
        ("/bin/absent", "No such file"),
    ],
)
def test_a_grant_needs_a_marked_program(machine: Machine, path: str, message: str) -> None:
    assert message in machine.run(f"set grant {path}", must_succeed=False)
    assert f"{path}\n" not in machine.run("get grant")


def test_the_mapping_is_read_only_and_claims_nothing(machine: Machine) -> None:
    assert machine.report(on_last(machine, "work refusals"))["signal"] == signal.SIGSEGV


def test_the_watchdog_takes_the_grant_back(machine: Machine) -> None:
    text = machine.run(on_last(machine, "nobody work stall"))
    (report,) = reports(text)
    assert "stopped polling" in text
    assert report["status"] == -errno.EPERM
    assert 90_000_000 < report["ns"] < 300_000_000
    assert "taken-back /bin/work" in machine.run("get grant")
    assert status_of(machine, "work") == -errno.EPERM
    machine.run("set grant /bin/work")
    assert status_of(machine, "work") == 0
