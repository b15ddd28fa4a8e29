"""A test file is blind if its own tests do not run, or if the runner does not collect its name."""

import pytest
from support import control, posix, real_tools
from tool_samples import GO_MOD, SAMPLES, require

pytestmark = [posix, real_tools]


def sweep(project, checker, run, files, sweep=True, **keys):
    require(checker)
    project.write(files)
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    console = {"format": "console"} if run else {}
    return project.run(control("c", "detected", run, checker=checker, sweep=sweep, **console | keys)).case


TEST = "def test_sum():\n    assert 1\n"
# Their results fill several lines.
MANY = "import pytest\n@pytest.mark.parametrize('n', range(150))\ndef test_n(n): %s\n"
PYTEST = {
    "test_runs.py": TEST,
    "test_idle.py": "import pytest\n\n\ndef test_sum():\n    pytest.skip('until it is ready for Windows')\n",
    "test_idle_many.py": MANY % "pytest.skip()",
    "test_late.py": MANY % "n == 149 or pytest.skip()",
    "test_expected.py": "import pytest\n@pytest.mark.xfail\ndef test_sum(): assert 0\n",
    "test_other_system.py": f"import sys, pytest\n@pytest.mark.skipif(sys.platform != 'zos', reason='')\n{TEST}",
    "test_marked.py": f"import pytest\nonly_windows = pytest.mark.skip\n@only_windows\n{TEST}",
    "test_with_data.py": "import os, pytest\ndef test_sum(): os.path.exists('large.bin') or pytest.skip()\n",
    "large.bin": "",
    ".gitignore": "*.bin\n",
    "test_helpers.py": "VALUE = 1\n",
    "test_unchosen.py": TEST.replace("sum", "slow"),
}
IDLE = ["test_idle.py", "test_idle_many.py"]


@pytest.mark.parametrize(
    ("run", "keys", "blind"),
    [
        ("pytest", {}, IDLE),
        ("pytest -v -k 'not slow'", {}, [*IDLE, "test_unchosen.py"]),
        ("pytest -k 'not slow'", {}, [*IDLE, "test_unchosen.py"]),
        (None, {}, ["test_expected.py", *IDLE]),
        ("pytest", {"env": {"PYTEST_ADDOPTS": "-k 'test_vg_ or test_runs'"}}, []),
    ],
)
def test_pytest_shows_the_files_that_ran_none_of_their_tests(project, run, keys, blind):
    case = sweep(project, "pytest", run, PYTEST, **keys)
    assert case["blind"] == blind, case["reason"]


def suites(start=""):
    """The titles are the same in each file."""
    texts = {
        "a_runs": "describe('s', () => { it.skip('x', () => {}); it('y', () => {}); });",
        "b_idle": "describe.skip('s', () => { it('x', () => {}); });",
        "c_runs": "describe('s', () => { it('y', () => {}); it.skip('x', () => {}); });",
        "d_idle": "describe('s', () => { it.skip('x', () => {}); });",
    }
    return {f"{name}.test.js": f"{start}{text}\n" for name, text in texts.items()}


NODE = suites("const { describe, it } = require('node:test');\n")
GO = 'package p\n\nimport "testing"\n\nfunc Test%s(t *testing.T) {\n\t%s\n}\n'
CASE = "import unittest\n\n\nclass %s(unittest.TestCase):\n    def test_sum(self):\n        pass\n"
RUNNERS = {
    "node --test --test-reporter=spec": ("node-test", NODE),
    "node --test --test-reporter=tap": ("node-test", NODE),
    "jest -i": ("jest", suites() | SAMPLES["jest"].beside),
    "vitest run": ("vitest", suites() | SAMPLES["vitest"].beside),
    "go test -v": (
        "go-test",
        GO_MOD | {"a_test.go": GO % ("A", "t.Parallel()"), "b_idle_test.go": GO % ("B", "t.Skip()")},
    ),
    "python3 -m unittest -v": (
        "unittest",
        {"test_a.py": CASE % "C", "test_idle.py": CASE.replace("pass", "self.skipTest('')") % "C"},
    ),
    "bats .": ("bats", {"a.bats": '@test "x" {\n  true\n}\n', "b_idle.bats": '@test "x" {\n  skip\n}\n'}),
}


@pytest.mark.parametrize("run", RUNNERS)
def test_other_runners_show_them_too(project, run):
    checker, files = RUNNERS[run]
    case = sweep(project, checker, run, files)
    assert case["blind"] == [name for name in files if "idle" in name], case["reason"]
    assert "only the planted test ran" in case["reason"]


NO_STRAYS = {
    "tests/test_a.py": TEST,
    "tests/base.py": CASE.replace("pass", "self.assertTrue(1)") % "BaseCase",
    "shop/client.py": "def testing_mode():\n    assert 1\n\n\nclass TestClient:\n    def test_link(self): ...\n",
    "tests/fixtures.py": "import pytest\n\n\n@pytest.fixture\ndef test_client():\n    assert 1\n",
    "shop/db.py": "def test_connection():\n    return 1\n\n\ndef other():\n    assert 1\n",
}
STRAYS = {
    "old/b.py": TEST,
    "tests/b_tests.py": f"A = 1\n\n\n{TEST}",
    "tests/c.py": CASE.replace("pass", "self.assertTrue(1)") % "C",
    "tests/test_d.py.off": TEST,
}


@pytest.mark.parametrize(("files", "blind"), [(None, list(STRAYS)), ("tests/**/test_*.py", list(STRAYS)[1:])])
def test_tests_under_a_name_that_is_not_collected_are_blind(project, files, blind):
    case = sweep(project, "pytest", "pytest", NO_STRAYS | STRAYS, {"files": files} if files else True)
    assert (case["blind"], "the runner does not collect such a name" in case["reason"]) == (blind, True)


def test_a_name_that_the_project_has_the_runner_collect_is_seen(project):
    case = sweep(project, "pytest", "pytest -o 'python_files=*_checks.py'", {"a_checks.py": TEST})
    assert (case["outcome"], case["swept"]) == ("ok", 1)


@pytest.mark.parametrize(
    ("checker", "run", "files"),
    [
        ("go-test", "go test", GO_MOD | {"a_test.go": GO % ("A", ""), "stray.go": GO % ("B", "")}),
        (
            "mocha",
            "mocha",
            dict.fromkeys(["test/a.js", "stray.js"], "it('x', () => {});\n")
            | {"b.js": "it('x', () => cy.go());", "c.js": "test.on('exit', () => {});"},
        ),
    ],
)
def test_so_it_is_in_other_languages(project, checker, run, files):
    assert sweep(project, checker, run, files)["blind"] == [name for name in files if "stray" in name]


@pytest.mark.parametrize(
    ("checker", "run", "text", "outcome"),
    [
        ("pytest", "PYTHONOPTIMIZE=1 pytest --assert=plain", TEST, "missed"),
        ("unittest", "python3 -O -m unittest", CASE.replace("pass", "assert 1") % "C", "missed"),
        ("unittest", "python3 -m unittest", CASE.replace("pass", "assert 1") % "C", "ok"),
        ("unittest", "python3 -O -m unittest", CASE % "C", "ok"),
    ],
)
def test_the_planted_test_passes_where_the_files_own_assertions_are_off(project, checker, run, text, outcome):
    assert sweep(project, checker, run, {"test_a.py": text})["outcome"] == outcome
