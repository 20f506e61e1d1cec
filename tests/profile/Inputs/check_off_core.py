"""Checks the JSON report of off-core.c."""

import json
import sys
from pathlib import Path

report = json.loads(Path(sys.argv[1]).read_text())
intervals, lost = report["intervals"], report["lost"]

assert report["threads"] == 2
assert report["interval_ns"] == 5000
assert report["notes"] == []
assert sum(bucket["count"] for bucket in report["histogram"]) == intervals["count"]
percentiles = [intervals[f"{name}_ns"] for name in ("p50", "p90", "p99", "p999", "max")]
assert percentiles == sorted(percentiles)
assert percentiles[0] > 0

# The program sleeps for 0.2 s, and each thread waits for about the 0.4 s that the other runs.
assert lost["blocked_ns"] > 0.19e9, lost
assert lost["descheduled_ns"] > 0.3e9, lost
assert sum(lost.values()) <= intervals["total_ns"]
assert all(cause["function"] != "convert" for cause in report["causes"]), report["causes"]

(sleep,) = (call for call in report["blocked"] if call["callee"] == "usleep")
assert sleep["kind"] == "blocked"
assert sleep["function"] == "main"
assert "usleep(" in Path(sleep["file"]).read_text().splitlines()[sleep["line"] - 1]
assert sleep["longest_ns"] > 19e6
