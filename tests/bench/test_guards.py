"""Wrong results, crashes, stalls and odd paths, with shell scripts in place of workloads."""

import json
import os
from pathlib import Path

import pytest

from bench import debian
from bench.interrupts.measure import measure
from bench.interrupts.variants import VARIANTS
from bench.ninja import Build
from bench.process import BenchError, output


def answer(checksum):
    figures = dict.fromkeys(["wall_ns", "cpu_ns", "interrupts", "p50_ns", "p99_ns", "max_ns"], 1000)
    return f"echo '{json.dumps({'checksum': checksum, **figures})}'"


def measure_against_plain(folder, variant, action):
    for name, command in {"plain": answer("right"), variant: action}.items():
        (folder / name).write_text(f"#!/bin/sh\necho ready\nwhile read -r _; do {command}; done\n")
        (folder / name).chmod(0o755)
    variants = [VARIANTS["plain"], VARIANTS[variant]]
    core = min(os.sched_getaffinity(0))
    return measure(lambda it, _: folder / it.name, variants, layouts=2, repeats=3, core=core)


def test_each_layout_gets_its_repeats_and_one_recording(tmp_path):
    results = measure_against_plain(tmp_path, "5us", answer("right"))
    for name, recordings in {"plain": 0, "5us": 2}.items():
        assert [len(repeats) for repeats in results[name].timed] == [3, 3]
        assert len(results[name].recorded) == recordings


def test_a_wrong_checksum_is_an_error(tmp_path):
    with pytest.raises(BenchError, match=r"5us.* checksum wrong"):
        measure_against_plain(tmp_path, "5us", answer("wrong"))


def test_a_crash_is_an_error(tmp_path):
    with pytest.raises(BenchError, match="ended with status 3"):
        measure_against_plain(tmp_path, "5us", "exit 3")


def test_a_stall_under_signals_is_a_result(tmp_path):
    results = measure_against_plain(tmp_path, "signal-5us", ":")
    assert results["signal-5us"].stalled
    assert not results["plain"].stalled


def test_a_package_name_cannot_leave_the_cache(tmp_path):
    with pytest.raises(BenchError, match="not the name of a Debian source package"):
        debian.fetch(tmp_path, ["../zlib"])


def test_builds_follow_their_tools_in_a_folder_with_an_odd_name(tmp_path):
    folder = tmp_path / "my $HOME: é"
    folder.mkdir()
    (folder / "main.c").write_text("int puts(const char *); int main(void) { puts(TEXT); }")
    (folder / "plugin").touch()
    build = Build(folder)
    command = ["clang-22", '-DTEXT="it\'s $PATH; *"']
    build.compile(command, folder / "main.c", Path("plain.o"))
    build.compile(command, folder / "main.c", Path("probed.o"), [folder / "plugin"])
    build.link(["clang-22"], [Path("plain.o")], Path("main"), [])
    build.run()
    assert output(folder / "main") == "it's $PATH; *\n"
    assert build.compile_seconds(Path("plain.o")) > 0

    for name in ("plain.o.cpu", "probed.o.cpu"):
        (folder / name).unlink()
    (folder / "plugin").touch()
    build.run()
    assert [file.name for file in folder.glob("*.cpu")] == ["probed.o.cpu"]
