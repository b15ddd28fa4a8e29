"""Driving the real command line in a throw-away project."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from threading import Event
from typing import NamedTuple

import pytest
from in_process import gate_in_this_process
from samples import MARK

from verdict_gate.core.secrets import Redactor
from verdict_gate.process.context import Context

REPOSITORY = Path(__file__).resolve().parent.parent
DATA = REPOSITORY / "tests/data"
PYTHON = sys.executable
GATE = [PYTHON, "-I", "-S", str(REPOSITORY / "scripts/launch.py")]

CLEAN = {"id": "c1", "ok": True}
FINDING = {"id": "c1", "ok": False, "violation": "drift"}
ERROR = {"id": "c2", "ok": False, "error": "KeyError"}

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
real_tools = pytest.mark.real_tools
# Every machine that runs the tests is taken to have these in some version, or else to skip what needs them.
_EVERYDAY_PROGRAMS = {"git", "sh", "bash", "dash"}
RUNNING_MARKS = set()  # The names of the running test's marks.


def needs(*programs):
    assert set(programs) <= _EVERYDAY_PROGRAMS or "real_tools" in RUNNING_MARKS, "Mark this test with `real_tools`."
    for program in programs:
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")


def python(source):
    """A command that runs this Python source, with os and sys imported."""
    return [PYTHON, "-S", "-c", f"import os, sys\n{source}"]


def report_writer(report):
    """Source that writes `report`, which is text or bytes, to the gate's report path."""
    data = report.encode() if isinstance(report, str) else report
    return f"with open(os.environ['VERDICT_REPORT'], 'wb') as f: f.write({data!r})\n"


def native(*cases, **top):
    return json.dumps({"final": True, "cases": cases} | top)


def reporting(code, *cases, before="", after=""):
    """A command that writes a native report and exits with `code`. Source can run before and after the writing."""
    return python(f"{before}\n{report_writer(native(*cases))}{after}\nsys.exit({code})")


def detecting_if(condition, before=""):
    """A command that detects a fault if `condition`, a Python expression, is true. Otherwise it passes."""
    lines = [
        before,
        f"is_faulty = {condition}",
        f"report = {native(FINDING)!r} if is_faulty else {native(CLEAN)!r}",
        "with open(os.environ['VERDICT_REPORT'], 'w') as f: f.write(report)",
        "sys.exit(3 if is_faulty else 0)",
    ]
    return python("\n".join(lines))


def control(name, expect, run=None, **keys):
    given = {key.replace("_", "-"): value for key, value in keys.items()}
    return {"id": name, "expect": expect} | ({"run": run} if run else {}) | given


def control_that_holds(name="holds", **keys):
    return control(name, "detected", reporting(3, FINDING), **keys)


TOOL_HELP = (
    "Usage: tool [--since <date>] <command>\n\nCommands:\n  list  list them\n\nOptions:\n  --since <date>  after\n"
)
REFUSES = "sys.exit('unknown: ' + sys.argv[-1])"


def write_tool(project, body, before=""):
    """Write a command line that has a help text and otherwise runs `body`. Return its command."""
    shows_help = f"if sys.argv[-1] == '--help': print({TOOL_HELP!r}); sys.exit()"
    project.write({"tool.py": f"import os, sys\n{before}\n{shows_help}\n{body}\n"})
    return PYTHON, "tool.py"


FILES_IN_COPY = "{p.as_posix(): p.read_text() for p in Path().rglob('*') if p.is_file() and '.git' not in str(p)}"


def seen_in_copy(project, expression, **options):
    """The value of a Python expression in a planted copy."""
    answer = project.outside / "answer"
    source = (
        f"import json, subprocess; from pathlib import Path\nPath({str(answer)!r}).write_text(json.dumps({expression}))"
    )
    ran = project.run(control("c", "pass", reporting(0, CLEAN, before=source), plant=MARK), **options)
    assert ran.code == 0, ran.out
    return json.loads(answer.read_text())


FLOOD = "for _ in range(1000): os.write(2, b'noise line\\n' * 100000)"


def run_with_limits(project, *words):
    """Run the gate under limits on memory and on the size of a file, which an unbounded gate would break."""
    ran = project.gate(*words, prefix=["bash", "-c", 'ulimit -v 600000 -f 200000; exec "$@"', "bash"])
    assert "Traceback" not in ran.err
    assert "The gate itself failed" not in ran.err
    return ran


def assert_red_everywhere(project, ran):
    assert ran.code == 1
    assert ran.err.startswith("error: ")
    assert "Traceback" not in ran.err
    assert project.outputs.get("passed") != "true"
    assert "## ✅" not in project.summary
    assert ran.results is None or (ran.results["exit"] == 1 and ran.results["problems"])


HANG = "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(600)"
STUBBORN_CHILD = """\
import signal, time
signal.signal(15, signal.SIG_IGN)
with open(sys.argv[1] + "~", "w") as file: file.write(str(os.getpid()))
os.rename(sys.argv[1] + "~", sys.argv[1])
time.sleep(600)
"""


def starting_a_child(project, **options):
    """Source that starts a child which ignores SIGTERM and keeps the pipes, and waits until that child is up."""
    pid_file = str(project.outside / "pid")
    child = [*python(STUBBORN_CHILD), pid_file]
    starts = f"import subprocess, time; subprocess.Popen({child!r}, **{options!r})"
    return f"{starts}\nwhile not os.path.exists({pid_file!r}): time.sleep(0.01)\n"


def wait_until_child_is_gone(project):
    wait_for(lambda: not is_running((project.outside / "pid").read_text()))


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
        foreign += ("VIRTUAL_ENV",)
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

    def install(self, venv, *arguments):
        """Make a virtual environment and install into it. Giving it a pip of its own, or bytecode, takes seconds."""
        self.call(PYTHON, "-m", "venv", "--without-pip", venv)
        self.call(PYTHON, "-m", "pip", "--python", venv, "install", "-q", "--no-compile", *arguments)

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
        return self._ran(process.returncode, out or b"", err or b"")

    def gate(self, *words, cwd=".", **options):
        """Run the command line. It gets a process of its own only if there are options for that, as it is slower."""
        if options:
            return self.finish(self.start(*words, cwd=cwd, **options))
        return self._ran(*gate_in_this_process(list(map(str, words)), self.root / cwd, self.env))

    def context(self):
        return Context(str(self.root), self.env, str(self.temp), Event(), Redactor(()))

    def _ran(self, code, out, err):
        results = json.loads(self.results_file.read_bytes().decode()) if self.results_file.is_file() else None
        return Ran(code, out.decode(), err.decode(), results)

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
