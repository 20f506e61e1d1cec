"""clang-tidy on the code that includes Linux's headers, which exist only once it is built."""

import re
import shlex
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.process import output
from kernel import module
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


def test_tidy(places: Places, riscv64: Setup) -> None:
    module.build(places)
    kernel = places.work / "polled"
    (headers,) = places.work.glob("debian-x86_64/usr/src/*-cloud-amd64")
    jobs = [
        (source, *where)
        for pattern, *where in [
            ("common/*.c", kernel / "arch/riscv/nudge", kernel),
            ("riscv64/*.c", kernel / "arch/riscv/nudge", kernel),
            ("x86_64/*.c", places.work / "module", headers),
        ]
        for source in HERE.glob(pattern)
    ]
    assert jobs
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda job: tidy(*job), jobs))
