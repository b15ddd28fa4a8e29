"""Every built-in against the real tool, on a fault and when it breaks; and what only its own command shows."""

import shutil
import sysconfig
from itertools import product

import pytest
from support import control, needs, posix, real_tools
from tool_samples import (
    NODE,
    SAMPLES,
    SUITE,
    UNITTEST,
    WITH_ANOTHER_TOOL,
    plain_command,
    planted,
    read_alike,
    require,
    set_up,
)

from verdict_gate.manifest.stock import stock_of
from verdict_gate.tools.catalog import built_in_names

pytestmark = posix


def test_there_is_a_sample_for_every_built_in_with_a_stock_fault():
    assert {*SAMPLES, *WITH_ANOTHER_TOOL} == set(filter(stock_of, built_in_names()))


@real_tools
@pytest.mark.parametrize("name", SAMPLES)
def test_the_real_tool_by_its_own_command_and_behind_make(project, name):
    """All runs share one folder, and so the tool's cache. test_stock.py has the runs on clean input."""
    needs("make")
    sample = set_up(project, name, {"Makefile": f"check:\n\t{plain_command(name)}\n"})
    own = {"checker": name} | ({"args": sample.args} if sample.args else {})
    by_make = {"checker": name, "format": "console", "run": "make check"}

    def run_on(content, keys, finding="*"):
        files = {sample.file: content} if isinstance(content, str) else content
        settings = sample.beside_own_command if keys is own else {}
        project.write({sample.file: sample.clean} | sample.beside | settings | files)
        case = project.run(control("c", "detected", finding=finding, strict=finding != "*", **keys)).case
        for file in settings | files:
            (project.root / file).unlink()
        return case

    if sample.only_warns:
        assert project.run(planted(sample, "c", sample.faulty, sample.finding, **own)).outcomes == ["ok"]
    else:
        direct, wrapped = (run_on(sample.faulty, keys, sample.finding) for keys in (own, by_make))
        assert (direct["outcome"], wrapped["outcome"], wrapped["exit"]) == ("ok", "ok", 2), (direct, wrapped)
        assert ("warning" in direct) == (name == "ruff")  # Its sample sets `fix = true`, which is a hazard.
    # The console has no exit codes to go by, so what is broken there is broken in a report that is read alike.
    for content, keys in product(sample.broken, [by_make] if read_alike(name) else [own, by_make]):
        case = run_on(content, keys)
        assert case["outcome"] == "broken", (content, case)


@real_tools
@pytest.mark.parametrize(("body", "args", "code"), [("pass", ["-k", "none"], 5), ("pytest.skip()", [], 0)])
def test_pytest_that_runs_nothing_is_broken(project, body, args, code):
    needs("pytest")
    project.write({"test_x.py": f"import pytest\ndef test_a(): {body}\n"})
    case = project.run(control("c", "pass", checker="pytest", args=args)).case
    assert (case["outcome"], case["exit"]) == ("broken", code)
    assert "nothing ran" in case["reason"]


@real_tools
def test_an_exception_counts_once_assertions_lists_it(project):
    needs("pytest")
    project.write({"test_x.py": "def test_a(): {}['x']\n"})
    keys = {"checker": "pytest", "finding": "test_a"}
    ran = project.run(
        control("plain", "detected", **keys), control("listed", "detected", assertions=[{"type": "KeyError"}], **keys)
    )
    assert ran.outcomes == ["broken", "ok"]
    assert "`assertions`" in ran.cases["plain"]["reason"]


@real_tools
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest", "def test_sum(subtests):\n    with subtests.test(n=1): assert 2 == 3\n"),
        ("unittest", UNITTEST % "\n        with self.subTest(n=1): self.fail()"),
        ("bats", 'setup_and_check() {\nfalse\n}\n@test "test_sum" {\nsetup_and_check\n}\n'),
    ],
    ids=["pytest subtest", "unittest subtest", "bats helper"],
)
def test_an_assertion_in_an_unusual_place_is_a_detection(project, name, text):
    require(name)
    project.write({SAMPLES[name].file: text})
    detected = control("c", "detected", checker=name, args=SAMPLES[name].args, finding="test_sum", strict=True)
    assert project.run(detected).outcomes == ["ok"]


@real_tools
def test_mypy_reports_a_plant_in_a_module_that_it_follows(project):
    needs("mypy")
    project.write({"app.py": "import helper\n", "helper.py": ""})
    plant = {"file": "helper.py", "append": "x: int = 'a'\n"}
    args = ["app.py", f"--cache-dir={project.outside / 'cache'}"]
    assert project.run(control("c", "detected", checker="mypy", args=args, plant=plant, finding="assignment")).code == 0


@real_tools
@pytest.mark.parametrize("setting", ["fix", "fix-only"])
def test_ruff_never_edits_the_users_files(project, setting):
    needs("ruff")
    project.write({"x.py": "import os\n", "ruff.toml": f"{setting} = true\n"})
    project.run(control("c", "pass", checker="ruff"))
    assert (project.root / "x.py").read_text() == "import os\n"


@real_tools
def test_a_scanner_that_examines_no_files_misses_its_fault(project):
    needs("ruff")
    project.write({"src/x.py": "import os\n", "ruff.toml": "exclude = ['src']\n"})
    assert project.run(control("c", "detected", checker="ruff", finding="F401")).outcomes == ["missed"]


ASYNC_SET_UP = """\
import unittest
class T(unittest.IsolatedAsyncioTestCase):
    async def asyncSetUp(self): self.fail()
    async def test_sum(self): pass
"""
SET_UP = UNITTEST % "pass\n    def setUp(self): self.fail()"


@real_tools
def test_a_failed_set_up_is_no_detection_however_pytest_prints_it(project):
    needs("pytest")
    project.write({"test_x.py": SET_UP, "test_y.py": ASYNC_SET_UP})
    ways = [{"args": ["--tb=line"]}, {"args": ["--tb=no"]}, {"env": {"FORCE_COLOR": "1"}}]
    controls = [control(str(way), "detected", checker="pytest", finding="test_sum", **way) for way in ways]
    assert project.run(*controls).outcomes == ["broken"] * 3


@real_tools
def test_a_failed_set_up_is_no_detection_in_a_coloured_traceback(project):
    needs("python3.14")
    require("unittest")
    project.write({"test_x.py": SET_UP})
    run = [shutil.which("python3.14"), "-B", "-m", "xmlrunner", "--output-file", "{report}"]
    env = {"FORCE_COLOR": "1", "PYTHONPATH": sysconfig.get_path("purelib")}
    case = project.run(control("c", "detected", run, checker="unittest", env=env, finding="test_sum")).case
    assert (case["outcome"], "`test_sum` could not be checked" in case["reason"]) == ("broken", True)


@real_tools
@pytest.mark.parametrize("signal", ["ILL", "FPE", "TERM"])
def test_a_death_by_signal_under_bats_is_no_detection(project, signal):
    needs("bats")
    project.write({"x.bats": f"@test \"sum\" {{\nsh -c 'kill -{signal} $$'\n}}\n"})
    assert project.run(control("c", "detected", checker="bats", args=["x.bats"], finding="sum")).outcomes == ["broken"]


@real_tools
@pytest.mark.parametrize("text", ["// no tests\n", NODE % "process.exit(0)"], ids=["empty", "exits midway"])
def test_a_node_file_that_ran_no_test_is_no_pass(project, text):
    needs("node")
    project.write({"x.test.js": text})
    assert "nothing ran" in project.run(control("c", "pass", checker="node-test")).case["reason"]


@real_tools
def test_colour_in_nodes_report_changes_nothing(project):
    needs("node")
    project.write({"x.test.js": NODE % "assert.deepStrictEqual({ a: 2 }, { a: 3 })"})
    assert project.run(control("c", "detected", checker="node-test", env={"FORCE_COLOR": "1"}, finding="sum")).code == 0


@real_tools
def test_several_failures_under_mocha_are_a_detection(project):
    needs("mocha")
    project.write({"test/x.js": 2 * (SUITE % ("it", "'sum', ", "require('assert').ok(false)"))})
    case = project.run(control("c", "detected", checker="mocha", finding="sum")).case
    assert (case["outcome"], case["exit"]) == ("ok", 2)


@real_tools
def test_a_wrapped_message_of_mypy_keeps_its_code(project):
    needs("mypy")
    project.write({"x.py": "a_long_variable_name: int = 'text'\n"})
    finding = {"id": "assignment", "message": 'type "str", variable has type "int"'}
    assert (
        project.run(control("c", "detected", ["mypy", "--pretty", "x.py"], checker="mypy", finding=finding)).code == 0
    )


@real_tools
def test_a_miss_names_what_became_of_the_test(project):
    needs("pytest")
    project.write({"test_x.py": "def test_other(): pass\n"})
    misses = {
        "`test_sum` was skipped (`no engine`)": ("def test_sum(): pytest.skip('no engine')", "test_sum"),
        "No test named `test_sum` ran": ("def test_renamed(): pass", "test_sum"),
        "Some tests were skipped in the copy: `test_sum`": ("def test_sum(): pytest.skip()", "*"),
        "still runs the rule or test": ("def test_sum(): pass\ndef test_slow(): pytest.skip()", "test_sum"),
    }
    controls = [
        planted(SAMPLES["pytest"], cause, {"test_y.py": f"import pytest\n{body}\n"}, finding, checker="pytest")
        for cause, (body, finding) in misses.items()
    ]
    cases = project.run(*controls).cases
    assert [(cases[cause]["outcome"], cause in cases[cause]["reason"]) for cause in misses] == [("missed", True)] * 4
