"""A native checker whose every word is fixed, so that the snapshots are the same on each machine.

A line of the file that it is given is a finding if it holds TODO, and an error if it holds ???.
"""

import json
import os
import sys
from pathlib import Path


def case(path, number, line):
    row = {"id": line.split()[0], "file": path, "line": number}
    if "???" in line:
        return row | {"ok": False, "error": "the line is unreadable"}
    if "TODO" in line:
        return row | {"ok": False, "violation": "the line is unfinished"}
    return row | {"ok": True}


path = sys.argv[1]
if not Path(path).exists():
    sys.exit(f"Traceback (most recent call last):\nFileNotFoundError: {path}")
cases = [case(path, number, line) for number, line in enumerate(Path(path).read_text().splitlines(), 1)]
print(f"Read {path}")
Path(os.environ["VERDICT_REPORT"]).write_text(json.dumps({"final": True, "cases": cases}))
sys.exit(3 if any("violation" in row for row in cases) else 0)
