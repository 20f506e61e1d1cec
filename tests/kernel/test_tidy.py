"""clang-tidy on the code that includes Linux's headers, which exist only once it is built."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from bench.process import output
from kernel.linux import HERE, Places
from kernel.machine import Setup

# The rest are for code generation, and some of them only GCC knows.
_FOR_PARSING = r"-(I|D|std=|-target=|march=|mabi=|nostdinc|O2|fshort-wchar|funsigned-char)"


def tidy(source: Path, objects: Path, folder: Path) -> None:
    """Takes the flags from the record that Linux's build keeps of each command."""
    words = shlex.split((objects / f".{source.stem}.o.cmd").read_text().splitlines()[0])
    flags = [f"-I{HERE / 'common'}", f"-I{HERE.parent / 'runtime/polled'}"]
    for word, following in zip(words, words[1:], strict=False):
        if word == "-include":
            flags += [word, following]
        elif re.match(_FOR_PARSING, word):
            flags.append(re.sub("^-I", "-isystem", word))
    output("clang-tidy-22", "--quiet", source, "--", *flags, cwd=folder)


def tidy_all(part: str, objects: Path, folder: Path) -> None:
    sources = list((HERE / part).glob("*.c"))
    assert sources
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda source: tidy(source, objects, folder), sources))


@pytest.mark.parametrize("part", ["common", "riscv64"])
def test_tidy_riscv64(places: Places, riscv64: Setup, part: str) -> None:
    kernel = places.work / "polled"
    tidy_all(part, kernel / "arch/riscv/nudge", kernel)


@pytest.mark.full
def test_tidy_x86_64(places: Places, x86_64: Setup) -> None:
    (headers,) = places.work.glob("debian-x86_64/usr/src/*-cloud-amd64")
    tidy_all("x86_64", places.work / "module", headers)
