# SPDX-License-Identifier: GPL-2.0-only
"""Builds the guest's programs, and the initial file system that holds them."""

import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.process import output
from kernel import linux, module
from kernel.linux import HERE, ROOT, Places
from kernel.machine import Setup

_GUEST = HERE / "guest"
_WORK = ("work.c", "devices.c", "guards.c", "guest.c")


def compile_flags(arch: str, polled: bool) -> list[str]:
    """For nudge-cc, to compile or link a program for the guest."""
    return [
        f"--target={arch}-linux-gnu",
        f"-fnudge-mode={'polled' if polled else 'none'}",
        "-O2",
        "-D_GNU_SOURCE",
        f"-I{_GUEST}",
        f"-I{ROOT / 'include'}",
        f"-I{ROOT / 'runtime'}",
    ]


LINK_FLAGS = ("-static", "-fuse-ld=lld", "-s")


def _program(places: Places, arch: str, name: str, files: Sequence[str], polled: bool) -> Path:
    program = places.work / arch / name
    program.parent.mkdir(exist_ok=True)
    flags = [*compile_flags(arch, polled), *LINK_FLAGS, "-Wall", "-Wextra"]
    output(places.compiler, *flags, *(_GUEST / file for file in files), "-o", program)
    return program


def programs(places: Places, arch: str) -> dict[str, Path]:
    """Returns the programs by their paths in the guest."""
    work = _program(places, arch, "work", _WORK, polled=True)
    return {
        "init": _program(places, arch, "init", ("init.c", "guest.c"), polled=True),
        "bin/work": work,
        "bin/copy": work,  # It has the mark, and no grant.
        "bin/plain": _program(places, arch, "plain", _WORK, polled=False),
    }


def _entry(name: str, mode: int, data: bytes = b"", device: int = 0) -> bytes:
    """One member of a cpio archive, in the format that Linux calls newc."""
    fields = (
        0,
        mode,
        0,
        0,
        1,
        0,
        len(data),
        0,
        0,
        device >> 8,
        device & 255,
        len(name.encode()) + 1,
        0,
    )
    head = f"070701{''.join(f'{field:08x}' for field in fields)}{name}\0".encode()
    return head + bytes(-len(head) % 4) + data + bytes(-len(data) % 4)


def pack(path: Path, files: Mapping[str, Path]) -> Path:
    """Writes an initramfs. cpio itself would need root to hold the console's node."""
    folders = sorted({"dev", "proc", "sys", *(str(Path(name).parent) for name in files)} - {"."})
    entries = [_entry(name, stat.S_IFDIR | 0o755) for name in folders]
    entries.append(_entry("dev/console", stat.S_IFCHR | 0o600, device=0x501))
    for name, source in files.items():
        entries.append(_entry(name, stat.S_IFREG | 0o755, source.read_bytes()))
    path.write_bytes(b"".join(entries) + _entry("TRAILER!!!", 0))
    return path


def guest(places: Places, arch: str, more: Sequence[Path] = ()) -> Setup:
    """Builds all of a machine that polls."""
    files = programs(places, arch) | {f"bin/{program.name}": program for program in more}
    if arch == "riscv64":
        image, cpus = linux.build(places, polled=True), 1
    else:
        built = module.build(places)
        image, cpus, files["nudge.ko"] = built.image, 2, built.module
    return Setup(arch, image, pack(places.work / arch / "initramfs", files), cpus)
