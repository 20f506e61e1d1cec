"""Builds the runtimes' programs, and the programs that measure them."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import debian
from bench.ninja import Build
from bench.process import output

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

_FLAGS = ("-O2", "-DNDEBUG")
_LIBRARIES = {"fiber": ["-lboost_fiber", "-lboost_context"]}
_CXX_PROGRAMS = ("nudge", "fiber", "threads")


@dataclass(frozen=True)
class Runtime:
    """One of the programs, with the words that follow its job and count."""

    name: str
    program: str
    settings: tuple[str, ...] = ()

    @property
    def is_peer(self) -> bool:
        return self.program != "nudge"

    @property
    def is_cxx(self) -> bool:
        return self.program in _CXX_PROGRAMS


NUDGE = Runtime("nudge", "nudge")
PEERS = (
    Runtime("go", "go"),
    Runtime("tokio", "tokio"),
    Runtime("tokio-local", "tokio", ("local",)),
    Runtime("fiber", "fiber"),
    Runtime("threads", "threads"),
)


class Builder:
    """Each method returns an executable that is up to date."""

    def __init__(self, nudge: Path, work: Path) -> None:
        self._nudge = nudge
        self._work = work
        self._folder = work / "runtimes"
        self._built: dict[tuple[str, bool], Path] = {}
        self.versions: dict[str, str] = {}

    def command(self, runtime: Runtime, job: str, count: int, rocksdb: bool = False) -> list[str]:
        key = (runtime.program, rocksdb)
        if key not in self._built:
            self._built[key] = self._program(*key)
        return [str(self._built[key]), job, str(count), *runtime.settings]

    def native(
        self,
        name: str,
        sources: Sequence[Path],
        *,
        probed: bool,
        flags: Sequence[str] = (),
        libraries: Sequence[str] = (),
    ) -> Path:
        compiler = str(self._nudge / "bin/nudge-c++") if probed else "clang++-22"
        tools = [self._nudge / "lib/nudge/plugin.so"] if probed else []
        build = Build(self._folder / name)
        objects = [Path(f"{source.name}.o") for source in sources]
        for source, result in zip(sources, objects, strict=True):
            language = {".cpp": ["-std=c++20"], ".c": ["-xc"]}.get(source.suffix, [])
            build.compile([compiler, *language, *_FLAGS, *flags], source, result, tools)
        build.link([compiler, "-fuse-ld=lld"], objects, Path(name), libraries)
        build.run()
        return build.folder / name

    def _program(self, program: str, rocksdb: bool) -> Path:
        if program == "go":
            return self._go()
        if program == "tokio":
            return self._tokio()
        flags: list[str] = []
        libraries = _LIBRARIES.get(program, [])
        if rocksdb and program == "nudge":
            tree, archive = self._probed_rocksdb()
            flags = [f"-isystem{tree / 'include'}"]
            libraries = [str(archive), "-Wl,--gc-sections"]
        elif rocksdb:
            libraries = [*libraries, "-lrocksdb"]
        service = "rocksdb" if rocksdb else "spin"
        sources = [HERE / f"{program}.cpp", HERE / f"{service}.cpp"]
        name = f"{program}-{service}"
        return self.native(
            name, sources, probed=program == "nudge", flags=flags, libraries=libraries
        )

    def _go(self) -> Path:
        result = self._folder / "go"
        output("go", "build", "-buildvcs=false", "-o", result, cwd=HERE / "go")
        self.versions["go"] = output("go", "env", "GOVERSION").strip()
        return result

    def _tokio(self) -> Path:
        crate, target = HERE / "rust", self._folder / "cargo"
        output("cargo", "build", "--release", "--target-dir", target, cwd=crate)
        self.versions["tokio"] = output("cargo", "pkgid", "tokio", cwd=crate).split("@")[-1].strip()
        return target / "release/tokio-peer"

    def _probed_rocksdb(self) -> tuple[Path, Path]:
        """Returns the source and the library, as the key-value example builds it.

        That takes minutes, and so a change to the plugin does not cause it again.
        """
        sources = self._work / "sources"
        tree = debian.fetch(sources, ["rocksdb"])["rocksdb"]
        self.versions["rocksdb"] = debian.version(tree)
        folder = self._work / "rocksdb"
        archive = folder / "librocksdb.a"
        if not archive.exists():
            print("Building RocksDB with nudge, which takes several minutes", file=sys.stderr)
            output(
                ROOT / "examples/kv/build.sh", self._nudge, "rocksdb", sources, folder, "rocksdb"
            )
        return tree, archive
