"""Fetches Debian source packages, without root and without touching the system's apt state.

`python3 -m bench.debian CACHE PACKAGE...` prints the folder of each package, one a line.
"""

import argparse
import fcntl
import re
import sys
import tempfile
from pathlib import Path

from bench.process import BenchError, output


def source_list() -> str:
    """Returns a deb-src line for each Debian archive that the system installs from.

    apt reads its own configuration here, so sources.list and deb822 files both work.
    """
    entries = output(
        "apt-get",
        "indextargets",
        "--format=deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)",
        "Origin: Debian",
        "Identifier: Packages",
    )
    if not entries.strip():
        raise BenchError("apt knows no Debian archive to fetch sources from; run apt-get update")
    return "".join(f"{line}\n" for line in sorted(set(entries.splitlines())))


def _private_apt(state: Path) -> list[str]:
    """Brings the source indexes in `state` up to date, and returns an apt-get that uses them."""
    for folder in ("parts", "lists/partial", "cache"):
        (state / folder).mkdir(parents=True, exist_ok=True)
    (state / "sources.list").write_text(source_list())
    settings = {
        "Dir::Etc::sourcelist": "sources.list",
        "Dir::Etc::sourceparts": "parts",
        "Dir::State::Lists": "lists",
        "Dir::Cache": "cache",
    }
    apt = ["apt-get", "-q"]
    for key, name in settings.items():
        apt += ["-o", f"{key}={state / name}"]
    output(*apt, "update")
    return apt


def _unpack(apt: list[str], package: str, folder: Path) -> None:
    """Makes `folder` appear whole or not at all."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as name:
        download = Path(name)
        output(*apt, "source", "--only-source", "--download-only", package, cwd=download)
        (description,) = download.glob("*.dsc")
        output("dpkg-source", "--no-copy", "--extract", description.name, "tree", cwd=download)
        (download / "tree").rename(folder)


def fetch(cache: Path, packages: list[str]) -> dict[str, Path]:
    """Returns the patched source tree of each package, fetching those that `cache` lacks."""
    for package in packages:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", package):
            raise BenchError(f"{package!r} is not the name of a Debian source package")
    cache = cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    folders = {package: cache / package for package in packages}
    with (cache / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        missing = [package for package, folder in folders.items() if not folder.is_dir()]
        if missing:
            print("Fetching from Debian:", *missing, file=sys.stderr)
            apt = _private_apt(cache / ".apt")
            for package in missing:
                _unpack(apt, package, folders[package])
    return folders


def version(tree: Path) -> str:
    """Returns the Debian version of a tree that fetch() gave."""
    with (tree / "debian/changelog").open(encoding="utf-8") as changelog:
        return changelog.readline().split()[1].strip("()")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.debian", description=__doc__)
    parser.add_argument("cache", type=Path, help="the folder that keeps the sources")
    parser.add_argument("packages", nargs="+", metavar="package")
    options = parser.parse_args()
    try:
        print(*fetch(options.cache, options.packages).values(), sep="\n")
    except (BenchError, OSError) as error:
        sys.exit(f"bench.debian: {error}")


if __name__ == "__main__":
    main()
