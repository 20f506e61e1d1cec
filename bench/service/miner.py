"""Running the programs that examples/miner is part of."""

import hashlib
import json
import os
import select
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from bench.process import BenchError

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
_PATIENCE_SECONDS = 120


class Program:
    """A running program, whose lines of output are read one by one."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self.process = process

    def line(self) -> str:
        out = self.process.stdout
        assert out
        spoke, _, _ = select.select([out], [], [], _PATIENCE_SECONDS)
        line: bytes = out.readline() if spoke else b""
        if not line:
            raise BenchError(f"{self.process.args!r} gave no answer")
        return line.decode().strip()

    def expect(self, wanted: str) -> None:
        if (line := self.line()) != wanted:
            raise BenchError(f"{self.process.args!r} said {line!r}, not {wanted!r}")

    def stop_miner(self) -> float:
        """Returns the hashes a second, after checking the best one."""
        self.process.terminate()
        result = json.loads(self.line())
        inner = hashlib.sha256(result["best"].to_bytes(8, "big")).digest()
        if not hashlib.sha256(inner).hexdigest().startswith(result["hash"]):
            raise BenchError(f"the miner's result is wrong: {result}")
        return float(result["hashes"] / result["seconds"])


@contextmanager
def started(command: Sequence[str | Path], core: int | None = None) -> Iterator[Program]:
    """Runs a program until the block ends. DPDK's files go in a folder that ends with it."""
    pin = [] if core is None else ["taskset", "-c", str(core)]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*pin, *map(str, command)],
            bufsize=0,
            stdout=subprocess.PIPE,
            env=os.environ | {"RUNTIME_DIRECTORY": folder},
        ) as process,
    ):
        try:
            yield Program(process)
        finally:
            process.kill()


def speed_alone(folder: Path, core: int, seconds: float) -> float:
    """The hashes a second of the miner that is built in `folder` without nudge."""
    with started([folder / "miner"], core) as miner:
        miner.expect("ready")
        time.sleep(seconds)
        return miner.stop_miner()
