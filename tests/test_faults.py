"""Cancellation, process trees, the gate's own failures, and the limits."""

import json
import os
import signal
import subprocess

import pytest
from support import (
    CLEAN,
    PYTHON,
    REPOSITORY,
    VIOLATION,
    checker,
    control,
    holding,
    is_running,
    linux,
    posix,
    python,
    wait_for,
)

from verdict_gate.core import limits


def spawning(project, **options):
    """Source that starts a child which ignores SIGTERM and keeps the pipes, and waits until it is up."""
    pid = str(project.outside / "pid")
    announces = f"open({pid!r} + '~', 'w').write(str(os.getpid())); os.rename({pid!r} + '~', {pid!r})"
    child = python(f"import signal, time; signal.signal(15, signal.SIG_IGN); {announces}; time.sleep(600)")
    waits = f"while not os.path.exists({pid!r}): time.sleep(0.01)"
    return f"import subprocess, time; subprocess.Popen({child!r}, **{options!r})\n{waits}\n"


def wait_until_gone(project):
    wait_for(lambda: not is_running((project.outside / "pid").read_text()))


HANG = "import signal, time; signal.signal(15, signal.SIG_IGN); time.sleep(600)"


@posix
@pytest.mark.parametrize("options", [{}, {"process_group": 0}, {"start_new_session": True}], ids=str)
def test_a_timeout_ends_the_whole_tree(project, options):
    case = project.run(control("c", "detected", python(spawning(project, **options) + HANG), timeout=2)).case
    assert (case["verdict"], case["exit"]) == ("crashed", None) and "timed out after 2 s" in case["reason"]
    wait_until_gone(project)


@posix
@pytest.mark.parametrize("options", [{}, {"process_group": 0}], ids=str)
def test_a_child_that_outlives_the_checker_is_ended_and_not_waited_for(project, options):
    assert project.run(control("c", "detected", checker(3, VIOLATION, before=spawning(project, **options)))).code == 0
    wait_until_gone(project)


def test_a_checker_that_closes_its_output_is_still_timed(project):
    closes = "os.close(1); os.close(2); import time; time.sleep(0.3)"
    ran = project.run(
        control("ends", "pass", checker(0, CLEAN, before=closes)),
        control("hangs", "pass", python(closes + "; time.sleep(600)"), timeout=1),
    )
    assert ran.outcomes == ["ok", "broken"]


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_cancellation_ends_everything_and_still_reports(project, number):
    project.in_actions()
    hangs = control("hangs", "pass", python(spawning(project) + HANG), plant={"file": "a", "write": "x"})
    process = project.start(
        *project.run_words(holding(), control("missed", "detected", checker(0, CLEAN)), hangs, holding("later"))
    )
    wait_for((project.outside / "pid").exists)
    process.send_signal(number)
    process.send_signal(number)
    ran = project.finish(process)
    assert (ran.code, ran.outcomes) == (1, ["ok", "missed", "not-run", "not-run"])
    assert (project.outputs["passed"], project.outputs["exit-code"]) == ("false", "1")
    assert "cancelled" in project.summary and "not-run later" in ran.out
    assert list(project.temp.iterdir()) == []
    wait_until_gone(project)


@posix
def test_a_cancelled_classify_gives_no_verdict_and_puts_the_old_file_back(project):
    project.write({"r.json": "old"})
    process = project.start("--report", "r.json", "--", *python(spawning(project) + HANG))
    wait_for((project.outside / "pid").exists)
    process.terminate()
    ran = project.finish(process)
    assert (ran.code, ran.out, (project.root / "r.json").read_text()) == (1, "", "old")
    wait_until_gone(project)


@posix
def test_an_ignored_sigchld_does_not_turn_exit_codes_into_0(project):
    words = project.run_words(control("c", "pass", checker(1, CLEAN)))
    assert project.gate(*words, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)).case["exit"] == 1


def assert_red_everywhere(project, ran):
    assert ran.code == 1 and ran.err.startswith("error: ") and "Traceback" not in ran.err
    assert project.outputs.get("passed") != "true" and "## ✅" not in project.summary
    assert ran.results is None or (ran.results["exit"] == 1 and ran.results["problems"])


@linux
@pytest.mark.parametrize("full", ["--junit", "--summary", "--results", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"])
def test_a_full_disk_under_any_output_is_red_everywhere(project, full):
    assert project.run(holding()).code == 0
    project.in_actions()
    if full == "--results":
        project.results_file.unlink()
    project.env |= {} if full.startswith("--") else {full: "/dev/full"}
    ran = project.run(holding(), flags=[full, "/dev/full"] if full.startswith("--") else [])
    assert_red_everywhere(project, ran)
    assert "No space left" in ran.err and "ok      holds" in ran.out


def test_an_unwritable_summary_is_red(project):
    project.in_actions()
    project.write({"file": ""})
    assert_red_everywhere(project, project.run(holding(), flags=["--summary", "file/summary.md"]))


@posix
def test_a_closed_pipe_is_red(project):
    project.in_actions()
    reader, writer = os.pipe()
    os.close(reader)
    ran = project.gate(*project.run_words(holding(), holding("second")), stdout=writer)
    os.close(writer)
    assert_red_everywhere(project, ran)


@posix
def test_a_full_non_blocking_pipe_is_waited_for(project):
    project.in_actions()
    loud = control("c", "detected", checker(3, VIOLATION, before="print('.\\n' * 30000)"))
    ran = project.gate(*project.run_words(loud), preexec_fn=lambda: os.set_blocking(1, False))
    assert (ran.code, ran.out.count("| .\n")) == (0, 30000)


def test_an_exception_in_the_gate_loses_no_finished_verdict(project):
    project.in_actions()
    wrecks = checker(
        3, VIOLATION, after="import shutil; shutil.rmtree(os.path.dirname(os.environ['VERDICT_REPORT']), True)"
    )
    ran = project.run(holding(), control("wrecks", "detected", wrecks), holding("later"))
    assert_red_everywhere(project, ran)
    assert "the gate itself failed" in ran.err
    assert ran.outcomes == ["ok", "broken", "not-run"] and "ok      holds" in ran.out


def bounded(project, *words):
    """Under limits on memory and on the size of any file, which an unbounded gate would break."""
    limited = ["bash", "-c", 'ulimit -v 600000 -f 200000; exec "$@"', "bash"]
    ran = project.gate(*words, prefix=limited)
    assert "Traceback" not in ran.err and "the gate itself failed" not in ran.err
    return ran


FLOOD = "for _ in range(1000): os.write(2, b'noise line\\n' * 100000)"


@linux
def test_a_gigabyte_of_output_still_gets_its_verdict(project):
    refuses = control("refuses", "refused", python(f"{FLOOD}\nsys.exit('Aborted')"), finding={"message": "Aborted"})
    as_report = control("as-report", "pass", python(FLOOD), report="stderr")
    ran = bounded(
        project, *project.run_words(control("c", "detected", checker(3, VIOLATION, before=FLOOD)), refuses, as_report)
    )
    assert ran.outcomes == ["ok", "ok", "broken"]
    assert "limit of 128 MiB" in ran.cases["as-report"]["reason"]


@linux
@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("f.truncate(150 * 2**20)", "limit of 128 MiB"),
        ("""f.write('{"final": true, "cases": [' + '{},' * 20_000_000 + '{}]}')""", "too large"),
    ],
)
def test_a_huge_report_is_refused(project, source, said):
    run = python(f"with open(os.environ['VERDICT_REPORT'], 'w') as f: {source}")
    assert said in bounded(project, *project.run_words(control("c", "pass", run))).case["reason"]


@linux
@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("m.toml", lambda: "#" * (limits.MANIFEST_BYTES + 1), "larger than 16 MiB"),
        ("m.toml", lambda: "a = " + "[" * 100_000, "nested"),
        ("m.toml", lambda: "a." * 100_000 + "a = 1", "nested"),
        ("m.json", lambda: "[" * 300 + "]" * 300, "nested"),
        ("m.json", lambda: "[" * 1_000_000, "nested"),
        ("m.json", lambda: json.dumps({"control": [{}] * (limits.CONTROLS + 1)}), "more than 100,000"),
    ],
)
def test_a_manifest_past_a_limit_is_refused(project, name, text, said):
    project.write({name: text()})
    ran = bounded(project, "run", name)
    assert ran.code == 2 and said in ran.err


@posix
def test_a_fifo_as_the_manifest_does_not_hang(project):
    os.mkfifo(project.root / "m.toml")
    assert project.gate("run", "m.toml").code == 2


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_emoji_and_invalid_output_under_a_poor_locale(project, locale):
    project.in_actions()
    noisy = checker(0, CLEAN, before="os.write(1, b'\\xff\\xfe caf\\xc3\\xa9')")
    words = project.run_words(
        holding("🙂"),
        control("🙃", "detected", noisy),
        control("half", "pass", checker(3, VIOLATION | {"id": "\ud800"})),
    )
    command = [PYTHON, "-m", "verdict_gate", *map(str, words)]
    env = project.env | locale | {"PYTHONPATH": str(REPOSITORY)}
    ran = project.finish(
        subprocess.Popen(command, cwd=project.root, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    )
    assert ran.outcomes == ["ok", "missed", "false-alarm"]
    assert all("🙃" in text and "\ufffd\ufffd café" in text for text in (ran.out, project.summary))
