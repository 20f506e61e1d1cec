"""Checks nudge on seeded random programs. A seed decides the program, the flags and the periods.

csmith, loops: the program's IR passes the checker, and it prints the same with and without probes.
llvm-stress:   the module passes through the pass, the verifier, the checker and the code generator.

The files of a seed that fails stay in the work folder.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import loops

LEVELS = ("-O0", "-O1", "-O2", "-O2", "-O2 -fPIC", "-O2 -g", "-O3 -march=native", "-Os")
CSMITH_FLAGS = ("--max-funcs", "4", "--max-block-depth", "4", "--max-array-dim", "2", "--no-argc")
CSMITH_HEADERS = "-I/usr/include/csmith"
# Many of csmith's programs never end, so the plain build gets little time.
PLAIN_SECONDS = 0.5
TIMEOUT_SECONDS = 120


class MismatchError(Exception):
    """A step that failed, or a result that differs."""


class SkipError(Exception):
    """A program that does not build, or does not end, even without nudge."""


def run(
    *command: str | Path,
    cwd: Path,
    env: Mapping[str, str] | None = None,
    timeout: float = TIMEOUT_SECONDS,
) -> subprocess.CompletedProcess[str]:
    """Returns the finished command, or raises MismatchError with the line that repeats it."""
    settings = dict(env or {})
    line = shlex.join([*(f"{key}={value}" for key, value in settings.items()), *map(str, command)])
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            env={**os.environ, **settings},
            timeout=timeout,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise MismatchError(f"{line} did not end in {timeout} s") from error
    if done.returncode != 0:
        raise MismatchError(f"{line} ended with status {done.returncode}:\n{done.stderr[:2000]}")
    return done


@dataclass(frozen=True)
class Tools:
    """The programs under test, and the LLVM that they were built for."""

    build: Path
    llvm: Path
    handlers: Path

    @property
    def nudge_cc(self) -> Path:
        return self.build / "bin/nudge-cc"

    @property
    def checker(self) -> Path:
        return self.build / "tests/checker/check-probes"


def compare_program(tools: Tools, seed: int, folder: Path, *, may_hang: bool) -> None:
    choices = random.Random(seed)
    flags = [*LEVELS[seed % len(LEVELS)].split(), "-w", CSMITH_HEADERS]
    run(tools.llvm / "clang", *flags, "program.c", "-o", "plain", cwd=folder)
    try:
        timeout = PLAIN_SECONDS if may_hang else TIMEOUT_SECONDS
        expected = run("./plain", cwd=folder, timeout=timeout).stdout
    except MismatchError as error:
        if may_hang:
            raise SkipError from error
        raise

    if choices.random() < 1 / 2:
        flags += ["-mllvm", "-nudge-rounds"]  # As in Rust.
    dump = ("-mllvm", "-print-after=nudge")
    built = run(
        tools.nudge_cc, *flags, *dump, "program.c", tools.handlers, "-o", "probed", cwd=folder
    )
    (folder / "probed.ll").write_text(built.stderr)
    run(tools.checker, "probed.ll", cwd=folder)

    work = {"WORK_UNITS": str(int(2 ** choices.uniform(0, 14)))}
    timed = {"PERIOD_NS": str(choices.choice([200, 1000, 5000]))}
    stress = {"NUDGE_STRESS": "1"}
    clocks = set()
    settings: list[dict[str, str]] = [{}, timed, stress, work, work | timed, work | stress]
    for env in settings:
        done = run("./probed", cwd=folder, env=env)
        if done.stdout != expected:
            raise MismatchError(f"with {flags} and {env}, ./probed prints what ./plain does not")
        if "WORK_UNITS" in env:
            clocks.add(done.stderr)
    if len(clocks) != 1:
        raise MismatchError(
            f"with {flags} and {work}, {timed} or {stress} shifts the logical clock"
        )


def check_csmith(tools: Tools, seed: int, folder: Path) -> None:
    run("csmith", "--seed", str(seed), *CSMITH_FLAGS, "--output", "program.c", cwd=folder)
    compare_program(tools, seed, folder, may_hang=True)


def check_loops(tools: Tools, seed: int, folder: Path) -> None:
    (folder / "program.c").write_text(loops.program(seed))
    compare_program(tools, seed, folder, may_hang=False)


def check_llvm_stress(tools: Tools, seed: int, folder: Path) -> None:
    size = random.Random(seed).choice([30, 100, 300, 1000])
    triple = f"-mtriple={('x86_64', 'aarch64')[seed % 2]}-linux-gnu"
    run(tools.llvm / "llvm-stress", f"-seed={seed}", f"-size={size}", "-o", "plain.ll", cwd=folder)
    plugin = f"-load-pass-plugin={tools.build / 'lib/nudge/plugin.so'}"
    passes = "-passes=nudge,verify"
    run(tools.llvm / "opt", triple, plugin, passes, "-S", "plain.ll", "-o", "probed.ll", cwd=folder)
    run(tools.checker, "probed.ll", cwd=folder)

    llc = (tools.llvm / "llc", triple, "-filetype=obj")
    try:
        run(*llc, "probed.ll", cwd=folder)
    except MismatchError:
        # llvm-stress finds faults in LLVM too.
        try:
            run(*llc, "plain.ll", cwd=folder)
        except MismatchError as error:
            raise SkipError from error
        raise


KINDS: dict[str, Callable[[Tools, int, Path], None]] = {
    "csmith": check_csmith,
    "loops": check_loops,
    "llvm-stress": check_llvm_stress,
}


def check_seed(tools: Tools, kind: str, seed: int, work: Path) -> str:
    folder = work / f"{kind}-{seed}"
    folder.mkdir(exist_ok=True)
    outcome = "passed"
    try:
        KINDS[kind](tools, seed, folder)
    except SkipError:
        outcome = "skipped"
    except MismatchError as error:
        print(f"{folder}: {error}", flush=True)
        return "failed"
    shutil.rmtree(folder)
    return outcome


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("kind", choices=KINDS)
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--count", type=int, default=100, help="how many seeds")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--build", type=Path, default=Path("build"), help="nudge's build tree")
    parser.add_argument("--work", type=Path, help="the work folder (BUILD/random)")
    options = parser.parse_args()
    if options.first < 0 or options.count < 1 or options.jobs < 1:
        parser.error("--count and --jobs must be positive, and --first not negative")
    return options


def main() -> None:
    options = parse_options()
    build = options.build.resolve()
    work = (options.work or build / "random").resolve()
    try:
        work.mkdir(parents=True, exist_ok=True)
        clang = run(build / "bin/nudge-cc", "-print-prog-name=clang", cwd=work).stdout.strip()
        tools = Tools(build, Path(clang).parent, work / f"{options.kind}-handlers.o")
        source = Path(__file__).resolve().parent / "Inputs/handlers.c"
        run(tools.nudge_cc, "-O2", "-c", source, "-o", tools.handlers, cwd=work)
        seeds = range(options.first, options.first + options.count)
        with ThreadPoolExecutor(options.jobs) as pool:
            outcomes = Counter(pool.map(lambda s: check_seed(tools, options.kind, s, work), seeds))
    except (MismatchError, OSError) as error:
        sys.exit(f"compare.py: {error}")
    print(*(f"{outcomes[name]} {name}" for name in ("passed", "skipped", "failed")), sep=", ")
    sys.exit(1 if outcomes["failed"] or not outcomes["passed"] else 0)


if __name__ == "__main__":
    main()
