"""`classify` with real processes, in the cases where a minimal classifier goes wrong."""

import json
import re
import shlex
import subprocess

import pytest
from support import (
    CLEAN,
    ERROR,
    FINDING,
    PYTHON,
    native,
    needs,
    posix,
    python,
    real_tools,
    report_writer,
    reporting,
    wait_for,
)

EXIT_CODES = {"pass": 0, "detected": 3, "crashed": 1, "inconsistent": 1, "usage": 2}


def raw(code, report):
    return python(f"{report_writer(report)}sys.exit({code})")


def classify(project, command, *flags):
    ran = project.gate("classify", "--report", "report.json", *flags, "--", *command)
    (line,) = ran.out.splitlines()
    verdict = json.loads(line)["verdict"]
    assert ran.code == EXIT_CODES[verdict]
    assert ran.err.splitlines()[-1].startswith((f"{verdict}: ", "warning: "))
    return verdict


SCENARIOS = {
    "import error": (python("import no_such_module"), "crashed"),
    "sys.exit with text": (python("sys.exit('text')"), "crashed"),
    "good report, exit 1": (reporting(1, FINDING), "crashed"),
    "exception after the report": (reporting(3, FINDING, after="1/0"), "crashed"),
    "finding, exit 3": (reporting(3, FINDING, CLEAN), "detected"),
    "only errors": (reporting(3, ERROR), "inconsistent"),
    "violation and error in one case": (reporting(3, FINDING | {"error": "x"}), "inconsistent"),
    "failed with neither": (reporting(3, {"id": "c", "ok": False}), "inconsistent"),
    "no report, exit 3": (python("sys.exit(3)"), "crashed"),
    "no report, exit 0": (python(""), "crashed"),
    "not final, exit 3": (raw(3, native(FINDING, final=False)), "crashed"),
    "not final, exit 0": (raw(0, native(CLEAN, final=False)), "crashed"),
    "clean": (reporting(0, CLEAN), "pass"),
    "no cases": (reporting(0), "inconsistent"),
    "only skipped cases": (reporting(0, {"id": "c", "skipped": "offline"}), "inconsistent"),
    "clean cases, exit 3": (reporting(3, CLEAN), "inconsistent"),
    "argparse error": (python("import argparse; argparse.ArgumentParser().parse_args(['-x'])"), "usage"),
    "exit 2 with a report": (reporting(2, CLEAN), "usage"),
    "exit 0, failed with no reason": (reporting(0, {"id": "c", "ok": False}), "inconsistent"),
    "exit 0, empty error": (reporting(0, {"id": "c", "ok": False, "error": ""}), "inconsistent"),
    "exit 0, violation, ok is text": (reporting(0, FINDING | {"ok": "false"}), "inconsistent"),
    "exit 0, violation, ok is 0": (reporting(0, FINDING | {"ok": 0}), "inconsistent"),
    "exit 0, violation, ok is true": (reporting(0, FINDING | {"ok": True}), "inconsistent"),
    "exit 0, violation, no ok": (reporting(0, {"id": "c", "violation": "x"}), "inconsistent"),
    "exit 0, an empty row": (reporting(0, {}), "inconsistent"),
    "exit 0, cases twice": (raw(0, native(FINDING)[:-1] + ', "cases": [{"ok": true}]}'), "crashed"),
    "exit 3, empty error": (reporting(3, FINDING | {"error": ""}), "inconsistent"),
    "exit 3, other keys are ignored": (reporting(3, FINDING | {"errors": "x"}), "detected"),
    "exit 3, error erased": (raw(3, native(FINDING | {"error": "x"})[:-3] + ', "error": null}]}'), "crashed"),
    "exit 3, violation is true": (reporting(3, FINDING | {"violation": True}), "inconsistent"),
    "exit 3, violation is blank": (reporting(3, FINDING | {"violation": " "}), "inconsistent"),
    "exit 3, violation is NaN": (reporting(3, FINDING | {"violation": float("nan")}), "inconsistent"),
    "exit 3, one id passes and fails": (reporting(3, CLEAN, FINDING), "detected"),
    "finding beside an error": (reporting(3, FINDING, ERROR), "detected"),
    "top-level error": (raw(0, native(CLEAN, error="half done")), "crashed"),
    "rows are not objects": (reporting(3, 1, "x"), "inconsistent"),
    "truncated": (raw(3, native(FINDING)[:-5]), "crashed"),
    "empty": (raw(0, ""), "crashed"),
    "doubled": (raw(3, native(FINDING) * 2), "crashed"),
    "deeply nested": (python("open(os.environ['VERDICT_REPORT'], 'w').write('[' * 200000)"), "crashed"),
    "report is a folder": (python("os.mkdir(os.environ['VERDICT_REPORT'])"), "crashed"),
    "not installed": (["no-such-program"], "crashed"),
    "changes directory": (reporting(3, FINDING, before="os.chdir('..')"), "detected"),
    "output is not UTF-8": (reporting(3, FINDING, before="os.write(1, b'\\xff\\xfe')"), "detected"),
}


@pytest.mark.parametrize(("command", "verdict"), SCENARIOS.values(), ids=SCENARIOS)
def test_verdict(project, command, verdict):
    assert classify(project, command) == verdict


def test_the_verdict_is_alone_on_standard_output(project):
    ran = project.gate("classify", "--report", "r.json", "--", *reporting(3, FINDING, before="print('hello')"))
    assert ran.out == '{"exit": 3, "verdict": "detected"}\n'
    assert ran.err.splitlines() == ["hello", "detected: The checker exited 3 with 1 finding: `c1`."]


def test_the_word_classify_may_be_left_out(project):
    assert project.gate("--report", "r.json", "--", *reporting(3, FINDING)).code == 3


def test_the_report_stays_for_later_steps(project):
    classify(project, reporting(3, FINDING))
    assert json.loads((project.root / "report.json").read_text())["cases"] == [FINDING]


def test_the_commands_own_double_dash_and_flags_reach_it(project):
    command = [
        *reporting(0, CLEAN, before="assert sys.argv[1:] == ['--', '--help', '--report']"),
        "--",
        "--help",
        "--report",
    ]
    assert classify(project, command) == "pass"


@pytest.mark.parametrize(("code", "case"), [(3, FINDING), (0, CLEAN)])
def test_a_stale_report_is_a_crash(project, code, case):
    project.write({"report.json": native(case)})
    assert classify(project, python(f"sys.exit({code})")) == "crashed"


def test_a_new_report_replaces_an_old_one(project):
    project.write({"report.json": native(CLEAN)[:-4]})
    assert classify(project, reporting(3, FINDING)) == "detected"
    assert [(path.name, path.read_text()) for path in project.root.iterdir()] == [("report.json", native(FINDING))]


@pytest.mark.parametrize("command", [reporting(3, FINDING), [PYTHON, "check.py"]], ids=["overwrites", "needs it"])
def test_a_mistyped_report_path_costs_no_file(project, command):
    project.write({"check.py": "print('precious')\n"})
    ran = project.gate("--report", "check.py", "--", *command)
    (kept,) = [path.name for path in project.root.iterdir() if path.read_text() == "print('precious')\n"]
    assert kept == "check.py" if ran.code == 2 else f"the old file is kept as `{kept}`" in ran.err


def test_a_folder_at_the_report_path_is_left_alone(project):
    project.write({"report.json/keep": "x"})
    assert classify(project, reporting(3, FINDING)) == "crashed"
    assert (project.root / "report.json/keep").exists()


@pytest.mark.parametrize(("code", "case"), [(3, FINDING), (0, CLEAN)])
def test_two_runs_that_share_a_path_never_see_each_others_report(project, code, case):
    wait = "import time\nfor _ in range(150): os.path.exists('r.json') or time.sleep(0.01)"
    silent = project.start("--report", "r.json", "--", *python(f"open('started', 'w')\n{wait}\nsys.exit({code})"))
    wait_for((project.root / "started").exists)
    writer = project.start("--report", "r.json", "--", *reporting(code, case))
    assert (project.finish(silent).code, project.finish(writer).code) == (1, code)


def test_a_leftover_child_cannot_supply_the_report(project):
    child = python(f"import time; time.sleep(0.3)\n{report_writer(native(FINDING))}")
    assert classify(project, python(f"import subprocess; subprocess.Popen({child!r}); sys.exit(3)")) == "crashed"


def test_a_hang_is_a_crash(project):
    assert classify(project, reporting(3, FINDING, after="import time; time.sleep(600)"), "--timeout", "1") == "crashed"


def test_standard_input_is_empty_and_left_for_the_caller(project):
    command = reporting(3, FINDING, before="assert sys.stdin.read() == ''")
    process = project.start("--report", "r.json", "--", *command, stdin=subprocess.PIPE)
    process.stdin.write(b"next control\n")
    process.stdin.flush()
    assert process.wait(60) == 3
    project.finish(process)


@posix
@pytest.mark.parametrize("number", [6, 9, 11])
def test_a_signal_after_a_good_report_is_a_crash(project, number):
    assert classify(project, reporting(3, FINDING, after=f"os.kill(os.getpid(), {number})")) == "crashed"


@posix
def test_a_fifo_as_the_report_does_not_hang(project):
    assert classify(project, python("os.mkfifo(os.environ['VERDICT_REPORT']); sys.exit(3)")) == "crashed"
    assert classify(project, reporting(3, FINDING)) == "crashed"


def test_output_is_escaped_in_actions(project):
    project.in_actions()
    ran = project.gate(
        "--report", "r.json", "--", *reporting(3, FINDING, before=r"print('::error::x\r::warning::y ##[error]z')")
    )
    assert ran.err.splitlines()[:2] == ["| ::error::x", "| ::warning::y ##\\[error]z"]
    assert (ran.code, project.summary, project.outputs) == (3, "", {})


@real_tools
@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        (["--checker", "ruff"], "detected"),
        (
            [
                "--checker",
                "ruff",
                "--report",
                "r.sarif",
                "--",
                "ruff",
                "check",
                "--output-format=sarif",
                "-o",
                "r.sarif",
            ],
            "detected",
        ),
        (
            ["--checker", "ruff", "--", "ruff", "check", "--output-format=sarif", "-o", "{report}", "gone.py"],
            "inconsistent",
        ),
        (["--checker", "flake8", "--report", "r.txt", "--", "flake8", "x.py"], "detected"),
        (["--checker", "flake8", "--report", "r.txt", "--", "sh", "-c", "flake8 x.py > r.txt"], "detected"),
        (["--checker", "flake8", "--report", "r.txt", "--", "sh", "-c", "flake8 x.py; echo > r.txt"], "inconsistent"),
        (["--checker", "flake8", "--", "flake8", "--output-file={report}", "x.py"], "detected"),
    ],
)
def test_classify_with_a_built_in(project, words, verdict):
    needs(words[1])
    project.write({"x.py": "import os\n"})
    assert json.loads(project.gate("classify", *words).out)["verdict"] == verdict


@pytest.fixture
def linted(project):
    needs("ruff", "make")
    project.write({"bad.py": "import os\n", "fmt.py": "x  = 1\n", "Makefile": "lint:\n\truff check bad.py\n"})
    return project


@real_tools
@posix
@pytest.mark.parametrize(
    ("words", "verdict"),
    [
        ("--checker ruff --format console --finding F401 -- make lint", "detected"),
        ("--checker ruff --format console --finding F401 --finding F841 -- make lint", "inconsistent"),
        ("--checker ruff --format console --finding F401 -- make -i lint", "inconsistent"),
        ("--checker ruff --format console --finding F401 -- make gone", "inconsistent"),
        ("--checker ruff --format console -- ruff check fmt.py", "pass"),
        ("--format console --checker ruff", "detected"),
        ("--finding F841 --checker ruff", "inconsistent"),
        ("--format console --finding 'would be reformatted' -- ruff format --check fmt.py", "detected"),
        ("--format console --finding 'would be reformatted' -- ruff format --check gone.py", "inconsistent"),
    ],
)
def test_the_console_and_an_expected_finding(linted, words, verdict):
    ran = linted.gate(*shlex.split(words))
    assert (json.loads(ran.out)["verdict"], ran.code) == (verdict, EXIT_CODES[verdict]), ran.err


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--format console -- check", "`--finding TEXT`"),
        ("--format console --finding '' -- check", "`--finding` is empty"),
        ("--format console --checker ruff --report r.json", "Remove `--report`"),
    ],
)
def test_a_console_with_nothing_to_look_for_is_a_usage_error(project, words, named):
    ran = project.gate("classify", *shlex.split(words))
    assert (ran.code, named in ran.err) == (2, True)


@real_tools
@posix
@pytest.mark.parametrize(
    "words",
    [
        "--report report.json -- ruff check bad.py",
        "--checker ruff -- ruff check bad.py",
        "--checker ruff bad.py",
        "--report output -- ruff format --check fmt.py",
        "--checker flake8 bad.py",
    ],
)
def test_a_wrong_use_names_a_command_line_that_detects_the_fault(linted, words):
    needs("flake8")
    ran = linted.gate("classify", *words.split())
    (right_use,) = re.findall(r"`(classify .*?)`", ran.err)
    assert (ran.code, linted.gate(*shlex.split(right_use)).code) == (1, 3)


@pytest.mark.parametrize("old", ["<testsuite><testcase", "Success"])
def test_the_new_report_stays_whatever_lay_there(project, old):
    project.write({"report.json": old})
    assert classify(project, reporting(3, FINDING)) == "detected"
    assert (project.root / "report.json").read_text() == native(FINDING)
