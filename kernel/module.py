# SPDX-License-Identifier: GPL-2.0-only
"""Builds the x86-64 module against Debian's own kernel, which is unpacked and never installed."""

import platform
import re
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, output
from kernel.linux import HERE, JOBS, SHARED_SOURCES, Places, update


@dataclass(frozen=True)
class Built:
    image: Path
    module: Path


def _unpack(work: Path) -> Path:
    root = work / "debian-x86_64"
    if root.is_dir():
        return root
    listing = output("apt-cache", "depends", "linux-image-6.12-cloud-amd64")
    found = re.search(r"linux-image-(6\.12\.\S+)-cloud-amd64", listing)
    if not found:
        raise BenchError("apt knows no linux-image-6.12-cloud-amd64; run apt-get update")
    packages = [
        f"linux-image-{found[1]}-cloud-amd64",
        f"linux-headers-{found[1]}-cloud-amd64",
        f"linux-headers-{found[1]}-common",
        f"linux-kbuild-{found[1]}",
    ]
    print("Fetching from Debian:", *packages, file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=work) as name:
        folder = Path(name)
        output("apt-get", "download", *packages, cwd=folder)
        for package in folder.glob("*.deb"):
            output("dpkg-deb", "--extract", package, folder / "root")
        (folder / "root").rename(root)
    return root


def build(places: Places) -> Built:
    if platform.machine() != "x86_64":
        raise BenchError("the x86-64 module can be built only on x86-64")
    root = _unpack(places.work)
    folder = places.work / "module"
    for source in [*SHARED_SOURCES, *(HERE / "x86_64").iterdir()]:
        update(source, folder / source.name)
    (common,) = root.glob("usr/src/*-common")
    (headers,) = root.glob("usr/src/*-cloud-amd64")
    (image,) = root.glob("boot/vmlinuz-*")
    make = ["env", "-u", "MAKEFLAGS", "make", "-s", JOBS]
    make.append("CONFIG_DEBUG_INFO_BTF_MODULES=")  # Type information would need pahole.
    output(*make, "-C", headers, "-f", common / "Makefile", f"M={folder}", "modules")
    return Built(image, folder / "nudge.ko")
