"""Replays the captured runs through the built-in checkers. `python3 tests/replay.py` prints the manual's table."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
RUNS = json.loads((HERE / "data/runs/index.json").read_text(encoding="utf-8"))

# This program does what the tool did. It writes the same report to the same place, prints the same, and ends the same.
ACTOR = """\
import os, sys
where, file, console, code = sys.argv[1:]
streams = {"stdout": sys.stdout.buffer, "stderr": sys.stderr.buffer}
if file:
    with streams.get(where) or open(os.environ["VERDICT_REPORT"], "wb") as report:
        report.write(open(file, "rb").read())
os.write(2 if where == "stdout" else 1, console.encode())
os.kill(os.getpid(), 9) if int(code) < 0 else os._exit(int(code))
"""


def name(run):
    return f"{run['checker']}/{run['situation']}"


def replay(runs, finding="*"):
    """Each run's result as a negative control, by name."""
    controls = [
        {
            "id": name(run),
            "checker": run["checker"],
            "run": [sys.executable, "-S", "-c", ACTOR, run["report_from"]],
            "args": [
                str(HERE / "data/runs" / run["file"]) if run["file"] else "",
                run["console"] or "",
                str(run["exit"]),
            ],
            "expect": "detected",
            "finding": finding,
        }
        for run in runs
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.json").write_text(json.dumps({"control": controls}))
        gate = [sys.executable, HERE.parent / "scripts/launch.py", "run", "m.json", "--jobs=auto", "--results=r.json"]
        subprocess.run(gate, cwd=folder, capture_output=True, env=_outside_actions())
        return {case["id"]: case for case in json.loads(Path(folder, "r.json").read_bytes())["cases"]}


def _outside_actions():
    return {key: value for key, value in os.environ.items() if key != "GITHUB_ACTIONS"}


def table(results):
    rules = {
        "Any non-zero exit": lambda run: run["exit"] != 0,
        "Exit 1": lambda run: run["exit"] == 1,
        'This gate, with `finding = "*"`': lambda run: results[name(run)]["outcome"] == "ok",
        "The same, with `strict = true`": lambda run: (
            results[name(run)]["outcome"] == "ok" and "warning" not in results[name(run)]
        ),
    }
    broken = [run for run in RUNS if run["kind"] in ("breakage", "mixed")]
    real = [run for run in RUNS if run["kind"] == "finding"]
    rows = [f"| {rule} | {sum(map(caught, broken))} | {sum(map(caught, real))} |" for rule, caught in rules.items()]
    head = f'| Rule for "caught" | Broken runs accepted, of {len(broken)} | Real findings accepted, of {len(real)} |'
    return "\n".join([head, "|---|--:|--:|", *rows])


if __name__ == "__main__":
    print(table(replay(RUNS)))
