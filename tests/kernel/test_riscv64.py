"""Linux on riscv64 serves every kind of interrupt by polling."""

import errno
import random
import re
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import pytest

from kernel import packets
from kernel.machine import PATIENCE_S, Machine, Report, Setup, reports

BLOCKS = 64
BLOCK_BYTES = 1 << 16
TRAPS = ("kernel_traps", "polled_traps", "ordinary_traps")
HARTS = [pytest.param(1, id="one hart"), pytest.param(2, id="two harts", marks=pytest.mark.full)]


def with_harts(setup: Setup, harts: int) -> Setup:
    """Two harts run in parallel, on the host's time, of which they may lose any amount.

    QEMU counts instructions only if harts take turns, and its turns last up to 100 ms.
    """
    if harts == 1:
        return setup
    parameters = "nudge.watchdog_ms=600000 nudge.interval_ns=50000"
    return replace(setup, cpus=harts, counted=False, parameters=parameters)


@pytest.fixture(scope="module", params=HARTS)
def machine(
    request: pytest.FixtureRequest, riscv64: Setup, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Machine]:
    """Shared by the tests that change no setting."""
    disk = tmp_path_factory.mktemp("a, disk") / "disk"
    disk.write_bytes(random.Random(1).randbytes(BLOCKS * BLOCK_BYTES))
    with Machine(replace(with_harts(riscv64, request.param), disk=disk)) as machine:
        yield machine


@pytest.fixture
def fresh(riscv64: Setup) -> Iterator[Machine]:
    with Machine(riscv64) as machine:
        yield machine


def assert_polled(report: Report, *served: str) -> None:
    assert report["status"] == 0
    assert {name: sum(report[name]) for name in TRAPS} == dict.fromkeys(TRAPS, 0)
    for name in served:
        assert sum(report[name]) > 0


def interval_of(report: Report) -> float:
    return report["ns"] / sum(report["polls"])


def test_console(machine: Machine) -> None:
    text = "".join(f"line {number} of the input\n" for number in range(100))
    machine.start(f"work busy console {len(text)}")
    machine.type(text)
    (report,) = reports(machine.finish())
    assert report["checksum"] == zlib.adler32(text.encode())
    assert_polled(report, "external_hits")


def test_disk(machine: Machine) -> None:
    before = machine.setup.disk.read_bytes()
    report = machine.report(f"work busy disk {BLOCKS}")
    after = machine.setup.disk.read_bytes()
    assert after == before.translate(bytes(range(255, -1, -1)))
    assert (report["found"], report["left"]) == (zlib.adler32(before), zlib.adler32(after))
    assert_polled(report, "external_hits")


def test_network(machine: Machine) -> None:
    report = packets.send_numbered(machine, "work", 100_000)
    assert report["packets"] == 100_000
    assert_polled(report, "external_hits")


def test_timers(machine: Machine) -> None:
    report = machine.report("work timers 200")
    assert report["least_ns"] >= 0
    assert sum(report["timer_hits"]) >= 200
    assert_polled(report)


def test_wakes_cross_harts(machine: Machine) -> None:
    report = machine.report("work busy wake 100")
    assert_polled(report)
    assert machine.setup.cpus == 1 or min(report["software_hits"]) > 0


def test_idle_harts_sleep(machine: Machine) -> None:
    report = machine.report("work doze 300")
    assert report["ns"] >= report["asked_ns"]
    assert_polled(report, "timer_hits", "sleeps")
    # A hart that spun would poll 60,000 times.
    assert not machine.setup.counted or sum(report["polls"]) < 600


def test_time_slices(machine: Machine) -> None:
    length = 100 if machine.setup.counted else 1000
    both = reports(machine.run(f"on 0 work compute {length} & on 0 plain compute {length}"))
    assert sorted(report["status"] for report in both) == [0, 1]
    for report in both:
        assert sum(report["kernel_traps"]) == sum(report["polled_traps"]) == 0
        assert report["preempted"] > 0
        assert report["ordinary_traps"][0] > 0 and report["timer_hits"][0] > 0
        if machine.setup.counted:
            assert report["preempted"] >= 10
            assert report["ns"] > 180_000_000
            assert report["user_ms"] > 60
            assert report["ordinary_traps"][0] >= 10 and report["timer_hits"][0] >= 10


def test_threads_children_and_closed_descriptors(machine: Machine) -> None:
    child, parent = reports(machine.run("work family"))
    assert child["status"] == 1 and sum(child["ordinary_traps"]) > 0
    assert parent["status"] == parent["thread"] == 0
    assert sum(parent["polled_traps"]) == 0


@pytest.mark.full
def test_a_thread_that_migrates_gives_up_its_slot(riscv64: Setup) -> None:
    with Machine(with_harts(riscv64, 2)) as machine:
        assert machine.report("work migrate 50")["stale"] == 0


def test_revoking_unmasks_a_running_program(fresh: Machine) -> None:
    report = fresh.report("work revoked")
    assert report["status"] == -errno.EPERM
    assert report["polled_traps"] == [0] and report["ordinary_traps"][0] > 0


def test_a_thread_that_loses_the_device_is_unmasked(fresh: Machine) -> None:
    report = fresh.report("work lockout")
    assert (report["meanwhile"], report["status"]) == (-errno.EMFILE, 0)
    assert report["polled_traps"] == [0] and report["ordinary_traps"][0] > 0


def test_a_flood_is_coalesced_and_loses_nothing(fresh: Machine) -> None:
    """The host sends 64 packets at a time, in answer to the guest, so its speed plays no part."""
    fresh.run("set interval_ns 3000000")
    report = packets.send_numbered(fresh, "work", 6400)
    assert_polled(report, "external_hits", "timer_hits")
    assert report["packets"] == 6400 > 10 * report["external_hits"][0]


def test_qemu_sees_no_interrupt_that_the_kernel_does_not_count(
    riscv64: Setup, tmp_path: Path
) -> None:
    log = tmp_path / "log"
    with Machine(replace(riscv64, more=("-d", "int", "-D", str(log)))) as machine:
        assert_polled(machine.report("work timers 500"))
        machine.run("plain timers 20")
        lines = machine.run("get counters").splitlines()
        counted = sum(int(line.split()[1]) for line in lines if "traps" in line)
        machine.type("exit\n")
        machine.qemu.wait(PATIENCE_S)
    seen = len(re.findall(r"async:1, .*desc=s_", log.read_text()))
    # The shell's children are ordinary until their first poll, so the last two may add a few.
    assert 20 <= counted <= seen <= counted + 4 < 100


def test_delivery_switches_at_run_time(fresh: Machine) -> None:
    fresh.run("set delivery hardware")
    report = fresh.report("work timers 50")
    assert report["status"] == -errno.EAGAIN
    assert sum(report["hits"]) == 0 and sum(sum(report[name]) for name in TRAPS) >= 50
    fresh.run("set delivery polled")
    assert_polled(fresh.report("work timers 50"), "timer_hits")


@pytest.mark.parametrize("harts", HARTS)
def test_delivery_switches_under_a_polled_program(riscv64: Setup, harts: int) -> None:
    with Machine(with_harts(riscv64, harts)) as machine:
        for _ in range(3):
            machine.run("work busy timers 100 & set delivery hardware & set delivery polled")
            machine.run("work busy timers 100 & set delivery hardware")
        machine.run("set delivery polled")
        assert_polled(machine.report("work busy timers 100"), "timer_hits")
        # On two harts the watchdog is too patient to act.
        assert harts > 1 or "taken-back" not in machine.run("get grant")


def test_settings_at_boot(riscv64: Setup) -> None:
    parameters = "nudge.delivery=hardware nudge.interval_ns=20000"
    with Machine(replace(riscv64, parameters=parameters)) as machine:
        assert re.search(r"^hits 0$", machine.run("get counters"), re.MULTILINE)
        machine.run("set delivery polled")
        assert interval_of(machine.report("work compute 200")) == pytest.approx(20000, rel=0.15)


def test_a_hart_that_spins_in_idle_polls(riscv64: Setup) -> None:
    with Machine(replace(riscv64, parameters="nohlt")) as machine:
        assert_polled(machine.report("work doze 5"), "timer_hits")


@pytest.mark.parametrize("interval", [1000, 5000, 100_000])
def test_interval(fresh: Machine, interval: int) -> None:
    fresh.run(f"set interval_ns {interval}")
    assert interval_of(fresh.report("work compute 200")) == pytest.approx(interval, rel=0.15)
    assert fresh.report("work timers 200")["p50_ns"] < interval + 10_000


def test_interval_adapts_to_the_rate_of_hits(fresh: Machine) -> None:
    fresh.run("set max_hit_rate 1000")
    assert fresh.report("work timers 400")["interval_ns"][0] > 200_000
    assert fresh.report("work compute 300")["interval_ns"] == [5000]


@pytest.mark.parametrize(
    "setting", ["delivery sometimes", "interval_ns 0", "interval_ns 1e9", "watchdog_ms 0"]
)
def test_bad_settings_are_refused(machine: Machine, setting: str) -> None:
    assert "Invalid argument" in machine.run(f"set {setting}", must_succeed=False)
