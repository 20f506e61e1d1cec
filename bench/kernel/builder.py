"""Builds each workload for the guest, with probes and without."""

from collections.abc import Sequence
from pathlib import Path

from bench.interrupts import programs
from bench.interrupts.builder import Builder
from bench.interrupts.programs import Program
from bench.interrupts.variants import Toolchain
from bench.ninja import Build
from kernel import images, linux

HERE = Path(__file__).resolve().parent

APPLICATIONS = tuple(programs.PROGRAMS[name] for name in ("lua", "zlib", "lz4", "bzip2", "expat"))
# The guest has no C++ library.
LOOPS = tuple(program for program in programs.KERNELS if not program.is_cxx)
SYSTEM = tuple(Program(file.stem, (file,)) for file in sorted(HERE.glob("workloads/*.c")))
PROGRAMS = {program.name: program for program in APPLICATIONS + LOOPS + SYSTEM}

_RUNNER = programs.HERE / "runner"


class GuestBuilder(Builder):
    def __init__(self, places: linux.Places, work: Path, chosen: Sequence[Program]) -> None:
        super().__init__(places.build, work, chosen, variants=())
        self._build = Build(work / "kernel")
        self.toolchains = {
            name: Toolchain(
                name,
                cc=str(places.compiler),
                cxx=str(places.compiler),  # For assembly.
                compile_flags=tuple(images.compile_flags("riscv64", polled=name == "polled")),
                tools=(places.build / "lib/nudge/plugin.so",),
            )
            for name in ("plain", "polled")
        }

    def files(self) -> dict[str, Path]:
        """Builds, and returns what the guest needs by its paths there."""
        files = {f"lua/{script.name}": script for script in programs.HERE.glob("lua/*.lua")}
        for program in self._programs:
            self._compile_program(program)
            for name, tools in self.toolchains.items():
                files[f"{name}/{program.name}"] = self._link_for_guest(program, tools, name)
            recorded = self._link_for_guest(program, self.toolchains["polled"], "recorded")
            files[f"recorded/{program.name}"] = recorded
        self._build.run()
        return files

    def _link_for_guest(self, program: Program, tools: Toolchain, kind: str) -> Path:
        sources = [HERE / "runner.c", _RUNNER / "input.c", linux.HERE / "guest/guest.c"]
        command = [tools.cc, *tools.compile_flags, *images.LINK_FLAGS]
        if kind == "recorded":
            sources.append(HERE / "record.S")
            command.append("-Wl,--wrap=__nudge_v1_probe_polled")
        runner = [
            self._compile(tools, source, Path("runner", source.name), [f"-I{_RUNNER}"])
            for source in sources
        ]
        workload, library = self._objects[program.name, tools.name]
        result = Path(kind, "bin", program.name)
        self._build.link(command, workload + runner + library, result, ["-lm"])
        return self._build.folder / result
