"""Types for command-line options."""

import argparse
import os
from collections.abc import Callable, Mapping, Sequence


def add_selection(
    parser: argparse.ArgumentParser,
    option: str,
    names: Sequence[str],
    groups: Mapping[str, Sequence[str]],
) -> None:
    """Adds an option that chooses among `names`, and by default takes them all."""
    parser.add_argument(
        option,
        type=selection(names, groups),
        default=names,
        metavar="A,B",
        help=f"any of {', '.join([*groups, *names])} (default: all)",
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def core(text: str) -> int:
    if not text.isdecimal() or int(text) >= (os.cpu_count() or 1):
        raise argparse.ArgumentTypeError(f"this machine has no core {text!r}")
    return int(text)


def selection(
    names: Sequence[str], groups: Mapping[str, Sequence[str]]
) -> Callable[[str], list[str]]:
    """Reads a comma-separated list of names and groups, into names in their usual order."""

    def parse(text: str) -> list[str]:
        chosen: set[str] = set()
        for word in text.split(","):
            if word not in names and word not in groups:
                known = ", ".join([*groups, *names])
                raise argparse.ArgumentTypeError(f"{word!r} is not one of: {known}")
            chosen.update(groups.get(word, [word]))
        return [name for name in names if name in chosen]

    return parse


def add_trials(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--trials",
        type=int,
        choices=(1, 3, 5, 7, 9),
        default=3,
        help="a load is judged by the median of this many trials (default: 3)",
    )
