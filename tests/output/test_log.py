"""The log."""

import os
import re
import subprocess
import time

import pytest
from support import CLEAN, FINDING, PYTHON, REPOSITORY, control, control_that_holds, posix, reporting


def test_the_last_line_counts_the_failures(project):
    missed = control("missed", "detected", reporting(0, CLEAN))
    ran = project.run(control_that_holds(), missed, control_that_holds("later", skip="not yet"))
    assert (ran.code, ran.out.splitlines()[-1]) == (3, "1 of 3 controls failed (exit 3)")


def test_a_run_of_skips_proves_nothing(project):
    ran = project.run(control_that_holds(skip="later"))
    assert (ran.code, ran.out.splitlines()[-1]) == (1, "Nothing is proved: no control held (exit 1)")


@posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_colour_unless_no_color(project, no_color):
    project.env |= {"TERM": "xterm", "NO_COLOR": no_color}
    waits = reporting(3, FINDING, before="import time\nwhile not os.path.exists('go'): time.sleep(0.01)")
    reader, terminal = os.openpty()
    process = project.start(
        *project.run_words(control_that_holds(), control("slow", "detected", waits, timeout=60)), stdout=terminal
    )
    os.close(terminal)
    shown = b""
    while b"(exit" not in shown:
        shown += os.read(reader, 4096)
        if b"[1 of 2 done" in shown and b"running slow" in shown:
            project.write({"go": ""})
        time.sleep(0.01)
    assert project.finish(process).code == 0
    os.close(reader)
    assert (b"\x1b[32m" in shown) == (not no_color)


@posix
def test_a_full_non_blocking_pipe_is_waited_for(project):
    project.in_actions()
    loud = control("c", "detected", reporting(3, FINDING, before="print('.\\n' * 30000)"))
    ran = project.gate(*project.run_words(loud), preexec_fn=lambda: os.set_blocking(1, False))
    assert (ran.code, ran.out.count("| .\n")) == (0, 30000)


@pytest.mark.parametrize(
    "locale", [{"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}, {"PYTHONIOENCODING": "cp1252"}]
)
def test_emoji_and_invalid_output_under_a_poor_locale(project, locale):
    project.in_actions()
    noisy = reporting(0, CLEAN, before="os.write(1, b'\\xff\\xfe caf\\xc3\\xa9')")
    words = project.run_words(
        control_that_holds("🙂"),
        control("🙃", "detected", noisy),
        control("half", "pass", reporting(3, FINDING | {"id": "\ud800"})),
    )
    command = [PYTHON, "-m", "verdict_gate", *map(str, words)]
    env = project.env | locale | {"PYTHONPATH": str(REPOSITORY)}
    ran = project.finish(
        subprocess.Popen(command, cwd=project.root, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    )
    assert ran.outcomes == ["ok", "missed", "false-alarm"]
    assert all("🙃" in text and "\ufffd\ufffd café" in text for text in (ran.out, project.summary))


def test_a_checkers_output_holds_no_command_for_the_runner(project):
    project.in_actions()
    forges = "print('::error::x'); print('a ##[error]x', file=sys.stderr); print('b\\r  ::set-env name=A::b')"
    ran = project.run(control("c", "detected", reporting(3, FINDING, before=forges)))
    commands = [line.split("::")[1] for line in ran.out.splitlines() if line.lstrip().startswith("::")]
    token = re.search("::stop-commands::(.*)", ran.out)[1]
    assert ran.code == 0
    assert commands[:4] == ["group", "stop-commands", token, "endgroup"]
    assert ran.annotations() == []
    assert "##[" not in ran.out + ran.err


# Each line has the shape that a usual problem matcher looks for.
MATCHED_LINES = {
    "web/a.ts(2,14): error TS2322: wrong": r"\(\d+,\d+\): +error",
    "web/a.ts:2:14 - error TS2322: wrong": r":\d+:\d+ +- +error",
    "a.py:2: error: wrong": r":\d+: error",
    "a.py:2:1: F401 unused": r":\d+:\d+: \w+",
    "a.go:2:14: wrong": r"\.go:(\d+:\d+:)? ",
    "a.js: line 2, col 14, Error - wrong (rule)": r": line \d+, col",
}


@pytest.mark.parametrize("line", MATCHED_LINES)
def test_in_actions_no_problem_matcher_takes_a_checkers_line_for_an_error(project, line):
    project.in_actions()
    command = reporting(3, FINDING, before=f"print({line!r})")
    for log in (project.run(control("c", "detected", command)).out, project.gate("--report", "r", "--", *command).err):
        assert not re.search(MATCHED_LINES[line], log)
        assert line in log.replace("\u2060", "")
