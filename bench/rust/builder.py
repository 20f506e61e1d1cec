"""Builds the workloads with cargo and with `nudge cargo`, and links them in several layouts."""

import shlex
from pathlib import Path

from bench.process import BenchError, output

HERE = Path(__file__).parent


class Builder:
    """All workloads are one program, which looks at the name that it is run by."""

    def __init__(self, build: Path, work: Path) -> None:
        self._nudge = build / "bin/nudge"
        self._folder = work / "rust"
        if not self._nudge.exists():
            raise BenchError(
                f"{self._nudge} does not exist: build nudge, or name its folder with --build"
            )

    def build(self, layouts: int) -> None:
        self._folder.mkdir(exist_ok=True)
        for toolchain, command in (("plain", self._plain()), ("nudge", self._probed())):
            for seed in range(1, layouts + 1):
                folder = self._folder / f"{toolchain}{seed}"
                folder.mkdir(exist_ok=True)
                shuffle = f"-Wl,--shuffle-sections=.text*={seed},--randomize-section-padding={seed}"
                output("env", *command, shuffle, "-o", folder / "workloads")

    def _compile(self, name: str, cargo: list[str], *flags: str) -> list[str]:
        """Has rustc keep its objects, and returns the command by which it linked them."""
        record = self._folder / f"{name}.link"
        output(
            *(*cargo, "rustc", "--profile", "lto", "--target-dir", str(self._folder / "target")),
            *("--", "-Csave-temps", f"--print=link-args={record}", *flags),
            cwd=HERE,
        )
        return shlex.split(record.read_text())

    def _plain(self) -> list[str]:
        return self._compile("plain", ["cargo"])

    def _probed(self) -> list[str]:
        """The linker keeps the code that it generates, so that each layout need not do that."""
        code = self._folder / "probed.o"
        keep = f"--lto-obj-path={code}"
        flags = ("-Clink-arg=-Xlinker", f"-Clink-arg={keep}")
        command = self._compile("nudge", [str(self._nudge), "cargo"], *flags)
        del command[command.index(keep) - 1 : command.index(keep) + 1]
        return [str(code) if word.endswith(".rcgu.o") else word for word in command]

    def executable(self, name: str, toolchain: str, layout: int) -> Path:
        path = self._folder / f"{toolchain}{layout + 1}" / name
        if not path.is_symlink():
            path.symlink_to("workloads")
        return path
