"""Tests in QEMU guests, run by `make check-kernel` and `make check-kernel-full`.

Tests assert times only where the guest's time is its count of instructions, so no result depends on
the speed of the host.
"""

import os
from pathlib import Path

import pytest

from kernel import images
from kernel.linux import Places
from kernel.machine import Setup


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "full: left out of make check-kernel")


@pytest.fixture(scope="session")
def places() -> Places:
    return Places(Path(os.environ["BUILD"]).resolve(), Path(os.environ["KERNEL_WORK"]).resolve())


@pytest.fixture(scope="session")
def riscv64(places: Places) -> Setup:
    return images.guest(places, "riscv64")


@pytest.fixture(scope="session")
def x86_64(places: Places) -> Setup:
    return images.guest(places, "x86_64")
