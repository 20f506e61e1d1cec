"""Incremental builds, through a generated ninja file."""

import os
import re
import shlex
import subprocess
from collections.abc import Sequence
from pathlib import Path

from bench.process import BenchError

# Headers are tracked by depfiles alone: ninja's own log of them forgets the files that a run with
# fewer programs does not mention.
_RULES = """\
rule compile
  command = bash timed.sh $out.cpu $words -MD -MF $out.d -c $in -o $out
  depfile = $out.d
  description = compile $out
rule link
  command = $words $in -o $out $libraries
  description = link $out
"""

_TIMED = """\
LC_NUMERIC=C TIMEFORMAT='%3U %3S'
{ time "${@:2}" 2>&3; } 3>&2 2>"$1"
"""


def _paths(paths: Sequence[Path]) -> str:
    return " ".join(re.sub(r"([$ :])", r"$\1", str(path)) for path in paths)


def _words(words: Sequence[str]) -> str:
    return shlex.join(words).replace("$", "$$")


class Build:
    """A set of compiles and links. Relative paths start at `folder`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._steps: dict[Path, str] = {}

    def compile(
        self, command: Sequence[str], source: Path, result: Path, tools: Sequence[Path] = ()
    ) -> None:
        """Adds a compile, which is done again whenever one of `tools` changes."""
        self._steps[result] = (
            f"build {_paths([result])}: compile {_paths([source])} | {_paths(tools)}\n"
            f"  words = {_words(command)}\n"
        )

    def link(
        self, command: Sequence[str], inputs: Sequence[Path], result: Path, libraries: Sequence[str]
    ) -> None:
        self._steps[result] = (
            f"build {_paths([result])}: link {_paths(inputs)}\n"
            f"  words = {_words(command)}\n"
            f"  libraries = {_words(libraries)}\n"
        )

    def run(self, *, from_scratch: bool = False) -> None:
        """Brings every step up to date, with one job for each core that the process may use."""
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "timed.sh").write_text(_TIMED)
        (self.folder / "build.ninja").write_text(_RULES + "".join(self._steps.values()))
        if from_scratch:
            for result in self._steps:
                (self.folder / result).unlink(missing_ok=True)
        command = ["ninja", f"-j{len(os.sched_getaffinity(0))}"]
        if not os.isatty(1):
            command.append("--quiet")
        if subprocess.run(command, cwd=self.folder, check=False).returncode != 0:
            raise BenchError(f"the build in {self.folder} failed")

    def compile_seconds(self, result: Path) -> float:
        """The user and system time that the latest compile of `result` took."""
        return sum(map(float, (self.folder / f"{result}.cpu").read_text().split()))
