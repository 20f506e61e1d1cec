"""Usage: report.py JSON SVG. Checks what `nudge sim` wrote for sum.c."""

import json
import sys
from pathlib import Path
from xml.etree import ElementTree

runs = {run["mechanism"]: run for run in json.loads(Path(sys.argv[1]).read_text())["runs"]}
assert list(runs) == ["none", "flush", "drain", "track", "timer"]
assert all(run["output"].endswith(' "\\\n') for run in runs.values())
assert runs["flush"]["slowdown"] > runs["track"]["slowdown"] > runs["timer"]["slowdown"]
assert runs["none"]["slowdown"] is None

texts = [element.text or "" for element in ElementTree.parse(sys.argv[2]).iter()]
titles = [text.split(":")[0] for text in texts if "the handler starts" in text]
assert titles == ["flush", "drain", "track", "timer"], titles
assert {"notification", "delivery", "uiret"} <= set(texts)
