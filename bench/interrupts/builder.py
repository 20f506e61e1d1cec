"""Builds each program with each toolchain, and links it in several layouts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import debian
from bench.interrupts.programs import HERE, Library, Program
from bench.interrupts.variants import Toolchain, Variant, toolchain
from bench.ninja import Build
from bench.process import output

_FLAGS = ("-O2", "-DNDEBUG", "-ffunction-sections")
_RUNNER = HERE / "runner"


@dataclass(frozen=True)
class Footprint:
    """What a program's own objects cost, without the runner and the runtime."""

    text_bytes: int
    compile_seconds: float


def _prepare(library: Library, tree: Path) -> None:
    stamp = tree / ".prepared"
    if library.prepare and not (stamp.exists() and stamp.read_text() == library.prepare):
        output("sh", "-c", library.prepare, cwd=tree)
        stamp.write_text(library.prepare)


def _executable(program: Program, tools: str, seed: int) -> Path:
    return Path(tools, program.name, f"layout{seed}", program.name)


class Builder:
    def __init__(
        self,
        nudge: Path,
        work: Path,
        programs: Sequence[Program],
        variants: Sequence[Variant],
        folder: str = "interrupts",
        find_toolchain: Callable[[str, Path], Toolchain] = toolchain,
    ) -> None:
        self._programs = programs
        self._variants = variants
        self._build = Build(work / folder)
        names = dict.fromkeys(variant.toolchain for variant in variants)
        self.toolchains = {name: find_toolchain(name, nudge) for name in names}
        libraries = dict.fromkeys(program.library for program in programs if program.library)
        self.trees = debian.fetch(work / "sources", [library.package for library in libraries])
        for library in libraries:
            _prepare(library, self.trees[library.package])
        # By program and toolchain: the objects of the workload, and those of its library.
        self._objects: dict[tuple[str, str], tuple[list[Path], list[Path]]] = {}

    def build(self, layouts: int, *, from_scratch: bool) -> None:
        for program in self._programs:
            self._compile_program(program)
            for variant in self._variants:
                for layout in range(layouts):
                    tools = self.toolchains[variant.toolchain]
                    self._link(program, tools, variant.first_seed + layout)
        self._build.run(from_scratch=from_scratch)

    def executable(self, program: Program, variant: Variant, layout: int) -> Path:
        seed = variant.first_seed + layout
        return self._build.folder / _executable(program, variant.toolchain, seed)

    def footprint(self, program: Program, tools: str) -> Footprint:
        workload, library = self._objects[program.name, tools]
        objects = workload + library
        sections = output("llvm-size-22", "-A", *objects, cwd=self._build.folder).splitlines()
        return Footprint(
            sum(int(line.split()[1]) for line in sections if line.startswith(".text")),
            sum(map(self._build.compile_seconds, objects)),
        )

    def _compile(self, tools: Toolchain, source: Path, name: Path, flags: Sequence[str]) -> Path:
        result = Path(tools.name, f"{name}.o")
        compiler = tools.cc if source.suffix == ".c" else tools.cxx
        command = [compiler, *_FLAGS, *tools.compile_flags, *flags]
        self._build.compile(command, source, result, tools.tools)
        return result

    def _compile_program(self, program: Program) -> None:
        """Toolchains take turns file by file, so that their compile times are comparable."""
        for name in self.toolchains:
            self._objects[program.name, name] = ([], [])
        flags: list[str] = []
        if library := program.library:
            tree = self.trees[library.package]
            flags += library.flags
            flags += [f"-isystem{tree / folder}" for folder in library.includes]
            library_flags = [*flags, "-w", *(["-fPIC"] if program.shared else [])]
            for source in library.files(tree):
                stem = Path(program.name, "library", source.relative_to(tree))
                for name, tools in self.toolchains.items():
                    result = self._compile(tools, source, stem, library_flags)
                    self._objects[program.name, name][1].append(result)
        for source in program.sources:
            stem = Path(program.name, source.name)
            for name, tools in self.toolchains.items():
                result = self._compile(tools, source, stem, [*flags, f"-I{_RUNNER}"])
                self._objects[program.name, name][0].append(result)

    def _link(self, program: Program, tools: Toolchain, seed: int) -> None:
        command = [
            tools.cxx if program.is_cxx else tools.cc,
            "-fuse-ld=lld",
            f"-Wl,--shuffle-sections=.text*={seed},--randomize-section-padding={seed}",
        ]
        libraries = [*tools.link_flags, "-lm"]
        executable = _executable(program, tools.name, seed)
        workload, library = self._objects[program.name, tools.name]
        if program.shared:
            shared = executable.with_name("libprogram.so")
            shared_command = [*command, "-shared", f"-Wl,-soname,{shared.name}"]
            self._build.link(shared_command, library, shared, libraries)
            library = [shared]
            command.append("-Wl,-rpath,$ORIGIN")
        files = ("runner.c", "handler.c", "input.c", tools.ticker)
        runner = [
            self._compile(tools, source, Path("runner", source.name), [])
            for source in (*(_RUNNER / file for file in files), *tools.more_sources)
        ]
        self._build.link(command, workload + runner + library, executable, libraries)
