"""Every built-in's own command against the real tool: on clean input, on a fault, and when it breaks."""

import subprocess
from typing import NamedTuple

import pytest
from support import control, needs, posix

from verdict_gate.manifest.built_in import built_in_names, built_in_settings

pytestmark = posix


class Sample(NamedTuple):
    file: str
    clean: str
    faulty: str
    finding: object
    broken: list[str]
    args: tuple[str, ...] = ()
    beside: dict[str, str] = {}


WORKFLOW = """\
on: issues
permissions: {}
jobs:
  a:
    runs-on: ubuntu-latest
    steps:
      - run: echo "%s"
"""
INJECTION = WORKFLOW % "${{ github.event.issue.title }}"
UNITTEST = "import unittest\nclass T(unittest.TestCase):\n    def test_sum(self): %s\n"
NODE = "const assert = require('node:assert');\nrequire('node:test')('sum', () => { %s });\n"
GO = 'package p\nimport "testing"\nfunc TestSum(t *testing.T) { %s }\n'
SAMPLES = {
    "pytest": Sample(
        "test_x.py",
        "def test_sum(): assert 2 == 2\n",
        "def test_sum(): assert 2 == 3\n",
        {"id": "test_sum", "message": "assert 2 == 3"},
        [
            "def test_sum(): {}['x']\n",
            "import gone\n",
            "async def test_sum(): pass\n",
            UNITTEST % "pass\n    def setUp(self): self.fail()",
            "def test_sum(subtests):\n    with subtests.test(): {}['x']\n",
        ],
    ),
    "unittest": Sample(
        "test_x.py",
        UNITTEST % "pass",
        UNITTEST % "self.assertEqual(2, 3)",
        {"id": "test_sum", "message": "2 != 3"},
        [UNITTEST % "{}['x']", UNITTEST % "pass\n    def setUp(self): self.fail()", "import gone\n"],
    ),
    "node-test": Sample("x.test.js", NODE % "", NODE % "assert.equal(2, 3)", "sum", [NODE % "null.x", "(("]),
    "bats": Sample(
        "x.bats",
        '@test "sum" {\n[ 2 = 2 ]\n}\n',
        '@test "sum" {\n[ 2 = 3 ]\n}\n',
        {"id": "sum", "message": "[ 2 = 3 ]"},
        ['@test "sum" {\nno-such-program\n}\n', 'setup_file() {\nfalse\n}\n@test "sum" {\ntrue\n}\n'],
        ("x.bats",),
    ),
    "go-test": Sample(
        "x_test.go",
        GO % "",
        GO % 't.Error("got 2")',
        {"id": "TestSum", "message": "got 2"},
        [GO % 't.GateRun("a", func(t *testing.T) { panic("x") })', GO % "if"],
        beside={"go.mod": "module p\ngo 1.19\n"},
    ),
    "ruff": Sample(
        "x.py",
        "x = 1\n",
        "import os\n",
        {"id": "F401", "file": "x.py"},
        ["def (\n"],
        beside={"ruff.toml": "fix = true\n"},
    ),
    "bandit": Sample("x.py", "x = 1\n", "eval(input())\n", {"id": "B307", "file": "x.py"}, ["def (\n", ""]),
    "zizmor": Sample(
        ".github/workflows/x.yml",
        WORKFLOW % "hi",
        INJECTION,
        {"id": "zizmor/template-injection", "file": ".github/workflows/x.yml"},
        ["on: [\n"],
    ),
    "eslint": Sample(
        "x.js",
        "var x = 1;\n",
        "eval('1');\n",
        {"id": "no-eval", "file": "x.js"},
        ["((\n", "/* eslint gone: 2 */\n"],
        beside={"eslint.config.mjs": "export default [{rules: {'no-eval': 'error', 'no-var': 'warn'}}];\n"},
    ),
    "gcc": Sample(
        "x.c",
        "int f(void) { return 0; }\n",
        "int f(void) { int unused; return 0; }\n",
        {"id": "-Werror=unused-variable", "file": "x.c"},
        ["int f(void) { return 0 }\n", '#include "gone.h"\n'],
        ("-fsyntax-only", "-Wall", "-Werror", "x.c", "y.c"),
        {"y.c": "int g;\n"},
    ),
    "mypy": Sample(
        "src/x.py",
        "x: int = 1\n",
        "x: int = 'a'\n",
        {"id": "assignment", "file": "src/x.py"},
        ["def (\n", "import gone\n"],
        beside={"mypy.ini": "[mypy]\nfiles = src\npretty = True\nhide_error_codes = True\nshow_error_end = True\n"},
    ),
    "pylint": Sample(
        "x.py",
        '"""X."""\n',
        '"""X."""\nimport os\n',
        {"id": "W0611", "file": "x.py"},
        ["def (\n", '"""X."""\nimport gone\nprint(gone)\n'],
        beside={".pylintrc": "[REPORTS]\noutput-format=json\nmsg-template={msg}\n"},
    ),
    "flake8": Sample(
        "x.py",
        "x = 1\n",
        "import os\n",
        {"id": "F401", "file": "x.py"},
        ["def (\n"],
        beside={".flake8": "[flake8]\nformat = pylint\n"},
    ),
    "shellcheck": Sample(
        "x.sh",
        '#!/bin/sh\necho "$1"\n',
        "#!/bin/sh\necho $1\n",
        {"id": "SC2086", "file": "x.sh"},
        ["#!/bin/sh\nif true; then\n", "#!/bin/sh\nif true; then echo\n", "#!/bin/sh\n. ./gone\n", "#!/bin/sh\ndone\n"],
        ("x.sh",),
    ),
    "actionlint": Sample(".github/workflows/x.yml", WORKFLOW % "hi", INJECTION, "expression", ["on: [\n", "\n"]),
}


def require(name):
    needs(built_in_settings(name)["run"][0])
    extra = {
        "unittest": ["python3", "-c", "import xmlrunner"],
        "gcc": ["gcc", "-fdiagnostics-format=sarif-stderr", "-E", "-xc", "/dev/null"],
    }
    if name in extra and subprocess.run(extra[name], capture_output=True).returncode:
        pytest.skip(f"what {name} needs for a report is not installed")


def test_there_is_a_sample_for_every_built_in():
    assert set(SAMPLES) == set(built_in_names())


@pytest.mark.parametrize("name", SAMPLES)
def test_the_real_tool(project, name):
    require(name)
    sample = SAMPLES[name]
    project.env["ZIZMOR_OFFLINE"] = "true"
    project.write({sample.file: sample.clean} | sample.beside)
    project.commit()
    keys = {"checker": name} | ({"args": sample.args} if sample.args else {})

    def planted(label, text, finding):
        return control(label, "detected", plant={"file": sample.file, "write": text}, finding=finding, **keys)

    broken = [planted(f"broken-{n}", text, "*") for n, text in enumerate(sample.broken)]
    ran = project.run(control("clean", "pass", **keys), planted("faulty", sample.faulty, sample.finding), *broken)
    assert ran.outcomes == ["ok", "ok"] + ["broken"] * len(broken), ran.out
    assert ("warning" in ran.cases["faulty"]) == (name == "ruff")  # Its sample sets `fix = true`, which is a hazard.


@pytest.mark.parametrize(("body", "args", "code"), [("pass", ["-k", "none"], 5), ("pytest.skip()", [], 0)])
def test_pytest_that_runs_nothing_is_broken(project, body, args, code):
    needs("pytest")
    project.write({"test_x.py": f"import pytest\ndef test_a(): {body}\n"})
    case = project.run(control("c", "pass", checker="pytest", args=args)).case
    assert (case["outcome"], case["exit"]) == ("broken", code)
    assert "nothing ran" in case["reason"]


def test_an_exception_counts_once_assertions_lists_it(project):
    needs("pytest")
    project.write({"test_x.py": "def test_a(): {}['x']\n"})
    keys = {"checker": "pytest", "finding": "test_a"}
    ran = project.run(
        control("plain", "detected", **keys), control("listed", "detected", assertions=[{"type": "KeyError"}], **keys)
    )
    assert ran.outcomes == ["broken", "ok"]
    assert "`assertions`" in ran.cases["plain"]["reason"]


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


def test_mypy_reports_a_plant_in_a_module_that_it_follows(project):
    needs("mypy")
    project.write({"app.py": "import helper\n", "helper.py": ""})
    plant = {"file": "helper.py", "append": "x: int = 'a'\n"}
    assert (
        project.run(control("c", "detected", checker="mypy", args=["app.py"], plant=plant, finding="assignment")).code
        == 0
    )


@pytest.mark.parametrize("setting", ["fix", "fix-only"])
def test_ruff_never_edits_the_users_files(project, setting):
    needs("ruff")
    project.write({"x.py": "import os\n", "ruff.toml": f"{setting} = true\n"})
    project.run(control("c", "pass", checker="ruff"))
    assert (project.root / "x.py").read_text() == "import os\n"


def test_a_scanner_that_examines_no_files_misses_its_fault(project):
    needs("ruff")
    project.write({"src/x.py": "import os\n", "ruff.toml": "exclude = ['src']\n"})
    assert project.run(control("c", "detected", checker="ruff", finding="F401")).outcomes == ["missed"]
