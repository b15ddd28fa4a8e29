"""`classify`, with real processes: the cases in which a minimal classifier goes wrong."""

import json
import subprocess

import pytest
from support import CLEAN, ERROR, PYTHON, VIOLATION, checker, native, posix, python, wait_for, writing

EXIT_CODES = {"pass": 0, "detected": 3, "crashed": 1, "inconsistent": 1, "usage": 2}


def raw(code, report):
    return python(f"{writing(report)}sys.exit({code})")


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
    "good report, exit 1": (checker(1, VIOLATION), "crashed"),
    "exception after the report": (checker(3, VIOLATION, after="1/0"), "crashed"),
    "violation, exit 3": (checker(3, VIOLATION, CLEAN), "detected"),
    "only errors": (checker(3, ERROR), "inconsistent"),
    "violation and error in one case": (checker(3, VIOLATION | {"error": "x"}), "inconsistent"),
    "failed with neither": (checker(3, {"id": "c", "ok": False}), "inconsistent"),
    "no report, exit 3": (python("sys.exit(3)"), "crashed"),
    "no report, exit 0": (python(""), "crashed"),
    "not final, exit 3": (raw(3, native(VIOLATION, final=False)), "crashed"),
    "not final, exit 0": (raw(0, native(CLEAN, final=False)), "crashed"),
    "clean": (checker(0, CLEAN), "pass"),
    "no cases": (checker(0), "inconsistent"),
    "only skipped cases": (checker(0, {"id": "c", "skipped": "offline"}), "inconsistent"),
    "clean cases, exit 3": (checker(3, CLEAN), "inconsistent"),
    "argparse error": (python("import argparse; argparse.ArgumentParser().parse_args(['-x'])"), "usage"),
    "exit 2 with a report": (checker(2, CLEAN), "usage"),
    "exit 0, failed with no reason": (checker(0, {"id": "c", "ok": False}), "inconsistent"),
    "exit 0, empty error": (checker(0, {"id": "c", "ok": False, "error": ""}), "inconsistent"),
    "exit 0, violation, ok is text": (checker(0, VIOLATION | {"ok": "false"}), "inconsistent"),
    "exit 0, violation, ok is 0": (checker(0, VIOLATION | {"ok": 0}), "inconsistent"),
    "exit 0, violation, ok is true": (checker(0, VIOLATION | {"ok": True}), "inconsistent"),
    "exit 0, violation, no ok": (checker(0, {"id": "c", "violation": "x"}), "inconsistent"),
    "exit 0, an empty row": (checker(0, {}), "inconsistent"),
    "exit 0, cases twice": (raw(0, native(VIOLATION)[:-1] + ', "cases": [{"ok": true}]}'), "crashed"),
    "exit 3, empty error": (checker(3, VIOLATION | {"error": ""}), "inconsistent"),
    "exit 3, other keys are ignored": (checker(3, VIOLATION | {"errors": "x"}), "detected"),
    "exit 3, error erased": (raw(3, native(VIOLATION | {"error": "x"})[:-3] + ', "error": null}]}'), "crashed"),
    "exit 3, violation is true": (checker(3, VIOLATION | {"violation": True}), "inconsistent"),
    "exit 3, violation is blank": (checker(3, VIOLATION | {"violation": " "}), "inconsistent"),
    "exit 3, violation is NaN": (checker(3, VIOLATION | {"violation": float("nan")}), "inconsistent"),
    "exit 3, one id passes and fails": (checker(3, CLEAN, VIOLATION), "detected"),
    "violation beside an error": (checker(3, VIOLATION, ERROR), "detected"),
    "top-level error": (raw(0, native(CLEAN, error="half done")), "crashed"),
    "rows are not objects": (checker(3, 1, "x"), "inconsistent"),
    "truncated": (raw(3, native(VIOLATION)[:-5]), "crashed"),
    "empty": (raw(0, ""), "crashed"),
    "doubled": (raw(3, native(VIOLATION) * 2), "crashed"),
    "deeply nested": (python("open(os.environ['VERDICT_REPORT'], 'w').write('[' * 200000)"), "crashed"),
    "report is a folder": (python("os.mkdir(os.environ['VERDICT_REPORT'])"), "crashed"),
    "not installed": (["no-such-program"], "crashed"),
    "changes directory": (checker(3, VIOLATION, before="os.chdir('..')"), "detected"),
    "output is not UTF-8": (checker(3, VIOLATION, before="os.write(1, b'\\xff\\xfe')"), "detected"),
}


@pytest.mark.parametrize(("command", "verdict"), SCENARIOS.values(), ids=SCENARIOS)
def test_verdict(project, command, verdict):
    assert classify(project, command) == verdict


def test_standard_output_is_one_line_and_the_word_may_be_left_out(project):
    ran = project.gate("--report", "r.json", "--", *checker(3, VIOLATION, before="print('hello')"))
    assert ran.out == '{"exit": 3, "verdict": "detected"}\n'
    assert ran.err.splitlines() == ["hello", "detected: exit 3 with 1 violation: `c1`"]
    assert json.loads((project.root / "r.json").read_text())["cases"] == [VIOLATION]


def test_the_commands_own_double_dash_and_flags_reach_it(project):
    command = [
        *checker(0, CLEAN, before="assert sys.argv[1:] == ['--', '--help', '--report']"),
        "--",
        "--help",
        "--report",
    ]
    assert classify(project, command) == "pass"


@pytest.mark.parametrize(("code", "case"), [(3, VIOLATION), (0, CLEAN)])
def test_a_stale_report_is_a_crash(project, code, case):
    project.write({"report.json": native(case)})
    assert classify(project, python(f"sys.exit({code})")) == "crashed"


def test_a_new_report_replaces_an_old_one(project):
    project.write({"report.json": native(CLEAN)[:-4]})
    assert classify(project, checker(3, VIOLATION)) == "detected"
    assert [(path.name, path.read_text()) for path in project.root.iterdir()] == [("report.json", native(VIOLATION))]


@pytest.mark.parametrize("command", [checker(3, VIOLATION), [PYTHON, "check.py"]], ids=["overwrites", "needs it"])
def test_a_mistyped_report_path_costs_no_file(project, command):
    project.write({"check.py": "print('precious')\n"})
    ran = project.gate("--report", "check.py", "--", *command)
    assert ran.code == 2 or "`check.py` was no report, so it was kept" in ran.err
    assert [(path.name, path.read_text()) for path in project.root.iterdir()] == [("check.py", "print('precious')\n")]


def test_a_folder_at_the_report_path_is_left_alone(project):
    project.write({"report.json/keep": "x"})
    assert classify(project, checker(3, VIOLATION)) == "crashed"
    assert (project.root / "report.json/keep").exists()


@pytest.mark.parametrize(("code", "case"), [(3, VIOLATION), (0, CLEAN)])
def test_two_runs_that_share_a_path_never_see_each_others_report(project, code, case):
    wait = "import time\nfor _ in range(150): os.path.exists('r.json') or time.sleep(0.01)"
    silent = project.start("--report", "r.json", "--", *python(f"open('started', 'w')\n{wait}\nsys.exit({code})"))
    wait_for((project.root / "started").exists)
    writer = project.start("--report", "r.json", "--", *checker(code, case))
    assert (project.finish(silent).code, project.finish(writer).code) == (1, code)


def test_a_leftover_child_cannot_supply_the_report(project):
    child = python(f"import time; time.sleep(0.3)\n{writing(native(VIOLATION))}")
    assert classify(project, python(f"import subprocess; subprocess.Popen({child!r}); sys.exit(3)")) == "crashed"


def test_a_hang_is_a_crash(project):
    assert classify(project, checker(3, VIOLATION, after="import time; time.sleep(600)"), "--timeout", "1") == "crashed"


def test_standard_input_is_empty_and_left_for_the_caller(project):
    command = checker(3, VIOLATION, before="assert sys.stdin.read() == ''")
    process = project.start("--report", "r.json", "--", *command, stdin=subprocess.PIPE)
    process.stdin.write(b"next control\n")
    process.stdin.flush()
    assert process.wait(60) == 3
    project.finish(process)


@posix
@pytest.mark.parametrize("number", [6, 9, 11])
def test_a_signal_after_a_good_report_is_a_crash(project, number):
    assert classify(project, checker(3, VIOLATION, after=f"os.kill(os.getpid(), {number})")) == "crashed"


@posix
def test_a_fifo_as_the_report_does_not_hang(project):
    assert classify(project, python("os.mkfifo(os.environ['VERDICT_REPORT']); sys.exit(3)")) == "crashed"
    assert classify(project, checker(3, VIOLATION)) == "crashed"


def test_output_is_disarmed_in_actions(project):
    project.in_actions()
    ran = project.gate(
        "--report", "r.json", "--", *checker(3, VIOLATION, before=r"print('::error::x\r::warning::y ##[error]z')")
    )
    assert ran.err.splitlines()[:2] == ["| ::error::x", "| ::warning::y ##\\[error]z"]
    assert (ran.code, project.summary, project.outputs) == (3, "", {})


@pytest.mark.parametrize(
    "words",
    [
        [],
        ["--report", "r.json"],
        ["classify", "--", "x"],
        ["--checker", "pytset"],
        ["rnu"],
        ["--timeout", "0", "--checker", "ruff"],
    ],
)
def test_bad_usage_exits_2_with_no_verdict(project, words):
    ran = project.gate(*words)
    assert (ran.code, ran.out) == (2, "")
    assert ran.err.startswith("error: ")


def test_selftest_and_version(project):
    ran = project.gate("--selftest")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "pass")
    assert project.gate("--version").out.startswith("verdict-gate 1.")
