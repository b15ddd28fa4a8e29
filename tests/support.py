"""Driving the real command line in a throw-away project."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import pytest

REPOSITORY = Path(__file__).resolve().parent.parent
DATA = REPOSITORY / "tests/data"
PYTHON = sys.executable
GATE = [PYTHON, "-I", "-S", str(REPOSITORY / "scripts/launch.py")]

CLEAN = {"id": "c1", "ok": True}
VIOLATION = {"id": "c1", "ok": False, "violation": "drift"}
ERROR = {"id": "c2", "ok": False, "error": "KeyError"}

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


def needs(*programs):
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def python(source):
    return [PYTHON, "-S", "-c", f"import os, sys\n{source}"]


def writing(report):
    """Source that writes `report`, which is text or bytes, to the gate's report path."""
    data = report.encode() if isinstance(report, str) else report
    return f"with open(os.environ['VERDICT_REPORT'], 'wb') as f: f.write({data!r})\n"


def native(*cases, **top):
    return json.dumps({"final": True, "cases": cases} | top)


def checker(code, *cases, before="", after=""):
    return python(f"{before}\n{writing(native(*cases))}{after}\nsys.exit({code})")


def judging(condition):
    """A checker that detects when `condition`, a Python expression, holds."""
    found, clean = writing(native(VIOLATION)), writing(native(CLEAN))
    return python(f"if {condition}:\n    {found}    sys.exit(3)\n{clean}")


def control(name, expect, run=None, **keys):
    given = {key.replace("_", "-"): value for key, value in keys.items()}
    return {"id": name, "expect": expect} | ({"run": run} if run else {}) | given


def holding(name="holds", **keys):
    return control(name, "detected", checker(3, VIOLATION), **keys)


def wait_for(condition):
    """The deadline only ends a test that would otherwise hang."""
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def fingerprint(folder):
    """Every path with its mode and content, .git included."""
    return {
        path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes())
        for path in folder.rglob("*")
    }


def render(markdown):
    """HTML from GitHub's own Markdown parser."""
    needs("cmark-gfm")
    extensions = [word for name in ("table", "autolink", "strikethrough", "tagfilter") for word in ("-e", name)]
    command = ["cmark-gfm", *extensions, "--unsafe"]
    return subprocess.run(command, input=markdown.encode(), capture_output=True, check=True).stdout.decode()


class Ran(NamedTuple):
    code: int
    out: str
    err: str
    results: dict | None = None

    @property
    def cases(self):
        return {case["id"]: case for case in self.results["cases"]}

    @property
    def outcomes(self):
        return [case["outcome"] for case in self.results["cases"]]

    @property
    def case(self):
        (only,) = self.results["cases"]
        return only

    def annotations(self, level="error"):
        return [line for line in self.out.splitlines() if line.lstrip().startswith(f"::{level}")]


class Project:
    """`root` is the user's tree. The gate's inputs, outputs and scratch space lie beside it."""

    def __init__(self, folder):
        self.outside = folder.resolve()
        self.root, self.temp = self.outside / "project", self.outside / "temp"
        self.root.mkdir()
        self.temp.mkdir()
        self.manifest_file, self.results_file = self.outside / "manifest.json", self.outside / "results.json"
        foreign = ("GITHUB_", "GIT_", "RUNNER_", "VERDICT_", "PYTEST_", "PYTHONPATH", "PYTHONDONTWRITE", "NO_COLOR")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.env["TMPDIR"] = str(self.temp)

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)

    def call(self, *command, cwd="."):
        done = subprocess.run(command, cwd=self.root / cwd, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def commit(self, cwd="."):
        needs("git")
        self.call("git", "init", "-q", cwd=cwd)
        self.call("git", "add", "-A", cwd=cwd)
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        self.call("git", *identity, "commit", "-q", "--allow-empty", "-m", "files", cwd=cwd)

    def start(self, *words, cwd=".", prefix=(), **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        command = [*prefix, *GATE, *map(str, words)]
        return subprocess.Popen(command, cwd=self.root / cwd, env=self.env, **pipes | options)

    def finish(self, process):
        out, err = process.communicate(timeout=600)
        results = json.loads(self.results_file.read_bytes().decode()) if self.results_file.is_file() else None
        return Ran(process.returncode, (out or b"").decode(), (err or b"").decode(), results)

    def gate(self, *words, **options):
        return self.finish(self.start(*words, **options))

    def run_words(self, *controls, **tables):
        self.manifest_file.write_text(json.dumps({"control": controls} | tables, indent=1))
        return "run", self.manifest_file, "--results", self.results_file

    def run(self, *controls, flags=(), cwd=".", **tables):
        return self.gate(*self.run_words(*controls, **tables), *flags, cwd=cwd)

    def run_toml(self, text, *flags):
        self.write({".github/verdict-gate.toml": text})
        return self.gate("run", "--results", self.results_file, *flags)

    def probe(self, *command, flags=("--probe", "errors")):
        return self.gate("probe-cli", *flags, "--results", self.results_file, "--", *command)

    def in_actions(self):
        self.env |= {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(self.root)}
        for name in ("GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT", "GITHUB_ENV", "GITHUB_PATH", "GITHUB_STATE"):
            self.env[name] = str(self.outside / name)
            (self.outside / name).write_bytes(b"")

    @property
    def summary(self):
        return (self.outside / "GITHUB_STEP_SUMMARY").read_bytes().decode()

    @property
    def outputs(self):
        return dict(line.split("=", 1) for line in (self.outside / "GITHUB_OUTPUT").read_bytes().decode().splitlines())
