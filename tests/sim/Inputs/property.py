"""Usage: property.py PROGRAM SEEDS. Runs property.c on random machines, and natively."""

import json
import random
import subprocess
import sys
from collections import Counter

CHOICES = {
    "cores": [1, 2, 2, 3],
    "time_slice": [1500, 5000, 20000],
    "switch_cycles": [0, 300],
    "mispredict_per_mille": [0, 30, 200],
    "rob_size": [8, 64, 384, 1000],
    "iq_size": [4, 32, 168],
    "lq_size": [1, 16, 128],
    "sq_size": [4, 72],
    "fetch_width": [1, 6, 12],
    "squash_width": [1, 10],
    "retire_width": [1, 10],
    "int_alus": [1, 6],
    "frontend_depth": [1, 12],
    "ipi_latency": [1, 270, 2000],
    "delivery_uops": [16, 95],
    "l1d_kib": [1, 32],
}


def run(*command: str) -> str:
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 0, command
    return done.stdout


def main(program: str, seeds: str) -> None:
    totals: Counter[tuple[str, str]] = Counter()
    for seed in range(int(seeds)):
        draw = random.Random(seed)
        options = [f"--set={name}={draw.choice(values)}" for name, values in CHOICES.items()]
        command = [program, str(seed), str(seed % 2)]
        native, _ = run(*command).split()
        report = json.loads(run("nudge", "sim", "--json", f"--seed={seed}", *options, *command))
        for it in report["runs"]:
            where = seed, it["mechanism"], options
            result, handled = it["output"].split()
            assert result == native, where
            assert it["delivered"] == int(handled), where
            assert it["raised"] == it["delivered"] + it["coalesced"] + it["pending"], where
            for name in ("coalesced", "reinjected", "slow_path", "migrations", "order_clears"):
                totals[it["mechanism"], name] += it[name]

    # The runs must have reached each hard case.
    print(totals)
    assert totals["track", "reinjected"] > 0
    assert all(count > 0 for (_, name), count in totals.items() if name != "reinjected")
    assert {mechanism for mechanism, _ in totals} == {"flush", "drain", "track"}


main(*sys.argv[1:])
