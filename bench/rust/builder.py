"""Builds the workloads with cargo and with `nudge cargo`, and links them in several layouts."""

import shlex
from pathlib import Path

from bench.process import BenchError, output

HERE = Path(__file__).parent


class Builder:
    """All workloads are one program, which looks at the name that it is run by."""

    def __init__(self, build: Path, work: Path, profile: str) -> None:
        nudge = build / "bin/nudge"
        if not nudge.exists():
            raise BenchError(
                f"{nudge} does not exist: build nudge, or name its folder with --build"
            )
        self._cargos: dict[str, list[str | Path]] = {"plain": ["cargo"], "nudge": [nudge, "cargo"]}
        self._target = work / "rust/target"
        self._folder = work / "rust" / profile
        self._profile = profile

    def build(self, layouts: int) -> None:
        for toolchain in self._cargos:
            command = self._link_command(toolchain)
            for seed in range(1, layouts + 1):
                folder = self._folder / f"{toolchain}{seed}"
                folder.mkdir(exist_ok=True)
                shuffle = f"-Wl,--shuffle-sections=.text*={seed},--randomize-section-padding={seed}"
                output("env", *command, shuffle, "-o", folder / "workloads", cwd=HERE)

    def _link_command(self, toolchain: str) -> list[str]:
        """Has rustc keep its objects, and say how it linked them."""
        self._folder.mkdir(parents=True, exist_ok=True)
        record = self._folder / f"{toolchain}.link"
        output(
            *self._cargos[toolchain],
            *("rustc", "--profile", self._profile, "--target-dir", self._target),
            *("--", "-Csave-temps", f"--print=link-args={record}"),
            cwd=HERE,
        )
        return shlex.split(record.read_text())

    def executable(self, name: str, toolchain: str, layout: int) -> Path:
        path = self._folder / f"{toolchain}{layout + 1}" / name
        if not path.is_symlink():
            path.symlink_to("workloads")
        return path
