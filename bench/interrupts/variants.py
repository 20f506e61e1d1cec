"""The ways in which each program is compiled and interrupted."""

from dataclasses import dataclass
from pathlib import Path

from bench.process import BenchError, output


@dataclass(frozen=True)
class Toolchain:
    name: str
    cc: str = "clang-22"
    cxx: str = "clang++-22"
    # The runner's source of interrupts.
    ticker: str = "ticker_nudge.c"
    compile_flags: tuple[str, ...] = ()
    link_flags: tuple[str, ...] = ()
    # Files whose change makes the objects stale.
    tools: tuple[Path, ...] = ()
    # For the runner.
    more_sources: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Variant:
    name: str
    toolchain: str
    period_ns: int = 0
    # The control differs from plain in its layouts alone.
    first_seed: int = 1
    # Whether interrupts may come faster than they are served, so that a run never ends.
    may_stall: bool = False


VARIANTS = {
    variant.name: variant
    for variant in (
        Variant("plain", "plain"),
        Variant("control", "plain", first_seed=1001),
        Variant("idle", "nudge"),
        Variant("5us", "nudge", 5_000),
        Variant("1us", "nudge", 1_000),
        Variant("signal-5us", "plain", 5_000, may_stall=True),
        Variant("signal-100us", "plain", 100_000, may_stall=True),
        Variant("blocks", "blocks", 5_000),
        Variant("calls", "calls", 5_000),
    )
}


def toolchain(name: str, build: Path) -> Toolchain:
    """Returns a variant's toolchain, from nudge's build folder."""
    if name == "plain":
        return Toolchain(name, ticker="ticker_signal.c")
    cc, cxx = build / "bin/nudge-cc", build / "bin/nudge-c++"
    if not cc.exists():
        raise BenchError(f"{cc} does not exist: build nudge, or name its folder with --build")
    if name == "nudge":
        return Toolchain(name, str(cc), str(cxx), tools=(cc, build / "lib/nudge/plugin.so"))
    output("cmake", "--build", build, "--target", "nudge-bench-placements")
    plugin = build / "bench/placements.so"
    return Toolchain(
        name,
        compile_flags=(
            f"-fpass-plugin={plugin}",
            f"-mllvm=-nudge-bench-placement={name}",
            f"-isystem{build}/include",
        ),
        link_flags=(f"-L{build}/lib", "-lnudge", "-Xlinker", f"-rpath={build}/lib"),
        tools=(plugin,),
    )
