# SPDX-License-Identifier: GPL-2.0-only
"""Builds a Linux that polls for its interrupts, and boots it in QEMU on this terminal."""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from bench.options import positive
from bench.process import BenchError
from kernel import images
from kernel.linux import Places


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m kernel", description=__doc__)
    parser.add_argument("--arch", choices=("riscv64", "x86_64"), default="riscv64")
    parser.add_argument("--build", type=Path, default="build", help="nudge's build folder")
    parser.add_argument("--work", type=Path, help="where Linux is built (default: BUILD/kernel)")
    parser.add_argument("--cpus", type=positive, help="default: 1, or 2 on x86-64")
    parser.add_argument("--parameters", default="", help="more for the kernel's command line")
    parser.add_argument("--disk", type=Path, help="a file to serve as /dev/vda, on riscv64")
    parser.add_argument(
        "--add", type=Path, action="append", default=[], help="a static program to put in /bin"
    )
    options = parser.parse_args()
    try:
        places = Places(
            options.build.resolve(), (options.work or options.build / "kernel").resolve()
        )
        setup = images.guest(places, options.arch, options.add)
        cpus = options.cpus or setup.cpus
        setup = replace(setup, cpus=cpus, parameters=options.parameters, disk=options.disk)
        if options.arch == "riscv64" and cpus > 1:
            setup = replace(setup, counted=False)  # Or the harts would take turns of 100 ms.
        command = setup.command()
        os.execvp(command[0], command)
    except (BenchError, OSError) as error:
        sys.exit(f"kernel: {error}")


if __name__ == "__main__":
    main()
