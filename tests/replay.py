"""Replays the captured runs through the built-in checkers. `python3 tests/replay.py` prints the manual's table."""

import json
import os
import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

HERE = Path(__file__).resolve().parent


def _runs(folder):
    runs = json.loads((HERE / "data" / folder / "index.json").read_text(encoding="utf-8"))
    return [run | {"checker": run.get("checker") or run["tool"], "folder": HERE / "data" / folder} for run in runs]


FIRST_RUNS, LATER_RUNS = _runs("runs"), _runs("more-runs")
RUNS = FIRST_RUNS + LATER_RUNS

MANUAL = (HERE.parent / "docs/controls.md").read_text(encoding="utf-8")
RECIPES = {
    name: table
    for block in re.findall(r"(?ms)^```toml\n(.*?)^```", MANUAL)
    for name, table in tomllib.loads(block).get("checker", {}).items()
}
EXITS_0 = {"format": "lines", "exit": {"detected": [0]}}
# The checkers for the runs that do not go by a built-in's name.
CHECKERS = {
    "cargo-clippy": {"extends": "clippy"},
    "cargo-fmt": {"extends": "rustfmt"},
    "maven-surefire": {"extends": "maven"},
    "pyright-lines": {"extends": "pyright", "format": "console"},
    "pytest-cov": {key: value for key, value in RECIPES["threshold"].items() if key != "python-path"},
    "semgrep": RECIPES["semgrep"],
    "go-vet-json": EXITS_0 | {"report": "output", "pattern": r'^\t\t"(?P<id>\w+)": \[$'},
}

# This program does what the tool did. It writes the same report to the same place, prints the same, and ends the same.
ACTOR = """\
import os, sys
where, file, console, code = sys.argv[1:]
streams = {"stdout": sys.stdout.buffer, "stderr": sys.stderr.buffer, "output": sys.stdout.buffer}
if file and where == "files":
    import shutil
    shutil.copytree(file, "target/surefire-reports", dirs_exist_ok=True)
elif file:
    with streams.get(where) or open(os.environ["VERDICT_REPORT"], "wb") as report:
        report.write(open(file, "rb").read())
os.write(2 if where in ("stdout", "output") else 1, console.encode())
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
            "args": [str(run["folder"] / run["file"]) if run["file"] else "", run["console"] or "", str(run["exit"])],
            "expect": "detected",
            "finding": finding,
        }
        for run in runs
    ]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.json").write_text(json.dumps({"checker": CHECKERS, "control": controls}))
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
    columns = {
        title: [run for run in RUNS if run["kind"] in kinds]
        for title, kinds in (("Broken runs", ("breakage", "mixed")), ("Real findings", ("finding",)))
    }
    rows = [
        ['Rule for "caught"', *columns],
        ["All of them", *map(len, columns.values())],
        *([rule, *(sum(map(caught, runs)) for runs in columns.values())] for rule, caught in rules.items()),
    ]
    head, *body = (f"| {' | '.join(map(str, row))} |" for row in rows)
    return "\n".join([head, "|---|--:|--:|", *body])


if __name__ == "__main__":
    print(table(replay(RUNS)))
