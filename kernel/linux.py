# SPDX-License-Identifier: GPL-2.0-only
"""Builds Debian's Linux for riscv64, as it is or with the patch and probes."""

import hashlib
import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, output

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
JOBS = f"-j{len(os.sched_getaffinity(0))}"
SHARED_SOURCES = [*sorted((HERE / "common").iterdir()), ROOT / "runtime/polled/device.h"]

_ARCHIVE = Path("/usr/src/linux-source-6.12.tar.xz")
_PATCH = HERE / "riscv64/linux.patch"
_HEADERS = {"hooks.h": "nudge.h", "entry.inc": "nudge.inc"}


@dataclass(frozen=True)
class Places:
    """nudge's build folder or installation, and the folder for all that is made here."""

    build: Path
    work: Path

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[\w/.+@-]+", str(self.work)):
            raise BenchError(
                f"Linux cannot be built in {str(self.work)!r}, since its makefiles take only plain"
                " paths; name another folder with KERNEL_WORK or --work"
            )
        if not self.compiler.exists():
            raise BenchError(f"there is no {self.compiler}; run make first")
        self.work.mkdir(parents=True, exist_ok=True)

    @property
    def compiler(self) -> Path:
        return self.build / "bin/nudge-cc"


def update(source: Path, target: Path) -> None:
    """Copies a file unless the target has its contents, so that make sees only real changes."""
    if not target.exists() or target.read_bytes() != source.read_bytes():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def _is_made_from(tree: Path, origin: str) -> bool:
    """If not, the tree is removed."""
    stamp = tree / ".origin"
    if stamp.exists() and stamp.read_text() == origin:
        return True
    shutil.rmtree(tree, ignore_errors=True)
    return False


def _pristine(work: Path) -> Path:
    if not _ARCHIVE.exists():
        raise BenchError(f"there is no {_ARCHIVE}; install linux-source-6.12")
    tree = work / "linux-source-6.12"
    origin = _digest(_ARCHIVE)
    if not _is_made_from(tree, origin):
        print(f"Unpacking {_ARCHIVE}", file=sys.stderr)
        # The files have old dates, so make would take earlier objects for current.
        for objects in ("plain", "polled"):
            shutil.rmtree(work / objects, ignore_errors=True)
        with tempfile.TemporaryDirectory(dir=work) as folder:
            unused = "--exclude=*/drivers/gpu/drm/amd/include"  # A third of the bytes.
            output("tar", "-xf", _ARCHIVE, "-C", folder, unused)
            Path(folder, tree.name).rename(tree)
        (tree / ".origin").write_text(origin)
    return tree


def _patched(work: Path) -> Path:
    pristine = _pristine(work)
    tree = work / "linux-patched"
    origin = (pristine / ".origin").read_text() + _digest(_PATCH)
    if not _is_made_from(tree, origin):
        output("cp", "--archive", "--link", pristine, tree)
        (tree / ".origin").unlink()
        output("patch", "--batch", "--strip=1", "--input", _PATCH, cwd=tree)
        (tree / ".origin").write_text(origin)
    for source in [*SHARED_SOURCES, *(HERE / "riscv64").iterdir()]:
        if source.name in _HEADERS:
            update(source, tree / "arch/riscv/include/asm" / _HEADERS[source.name])
        else:
            update(source, tree / "arch/riscv/nudge" / source.name)
    return tree


def build(places: Places, polled: bool) -> Path:
    """Returns the kernel's image. Both kinds have the same compiler and configuration."""
    name = "polled" if polled else "plain"
    tree = _patched(places.work) if polled else _pristine(places.work)
    objects = places.work / name
    objects.mkdir(exist_ok=True)
    make = ["make", "-s", JOBS, "-C", str(tree), f"O={objects}", "ARCH=riscv", "LLVM=-22"]
    # An outer make would pass its variables down, and Linux has uses of its own for some.
    make[:0] = ["env", "-u", "MAKEFLAGS", f"PATH={places.compiler.parent}:{os.environ['PATH']}"]
    settings = (HERE / "riscv64/guest.config").read_text()
    if polled:
        # The definition makes everything depend on the plugin.
        plugin = _digest(places.build / "lib/nudge/plugin.so")
        make += ["CC=nudge-cc", f"KCFLAGS=-DNUDGE_PLUGIN={plugin}"]
        settings += "CONFIG_NUDGE_POLL=y\n"

    wanted = objects / "wanted.config"
    wanted.write_text(settings)
    output(*make, f"KCONFIG_ALLCONFIG={wanted}", "allnoconfig")
    chosen = (objects / ".config").read_text().splitlines()
    if lost := [x for x in settings.splitlines() if x.startswith("CONFIG_") and x not in chosen]:
        raise BenchError(f"Linux refused these settings: {' '.join(lost)}")
    image = objects / "arch/riscv/boot/Image"
    if not image.exists():
        print(f"Building the {name} kernel, which takes a few minutes", file=sys.stderr)
    output(*make, "Image")
    return image
