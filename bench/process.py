"""Running commands, with failures that name their cause."""

import shlex
import subprocess
from pathlib import Path


class BenchError(Exception):
    """A failure that the user can act on, shown without a traceback."""


def output(*command: str | Path, cwd: Path | None = None) -> str:
    """Returns what the command prints, or raises BenchError with all that it said."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(
            words, cwd=cwd, capture_output=True, text=True, errors="replace", check=False
        )
    except OSError as error:
        raise BenchError(f"cannot run {words[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise BenchError(
            f"{shlex.join(words)} ended with status {done.returncode}:\n{done.stdout}{done.stderr}"
        )
    return done.stdout
