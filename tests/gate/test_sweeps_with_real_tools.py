"""Sweeps in the shapes that real projects have: a chain of tools in one step, fail-fast runs, and odd test files."""

import pytest
from support import control, needs, posix, real_tools
from workflows import WORKFLOW, workflow

pytestmark = [posix, real_tools]

STEP = {"workflow": "ci.yml", "job": "check", "name": "lint"}
TEST = "def test_sum():\n    pass\n"


def step_sweep(name, checker=None, **sweep):
    return control(name, "detected", checker=checker or name, step=STEP, sweep=sweep or True, python_path=[])


def write_step(project, script, files):
    project.write({WORKFLOW: workflow(f"- id: lint\n  run: {script}")} | files)
    project.commit()


def test_each_tool_of_a_chain_names_its_own_blind_files(project):
    needs("make", "ruff", "mypy")
    endings = {"empty": "", "imports": "from os import sep as sep\n", "function": "def total() -> int:\n    return 1\n"}
    files = {f"{folder}/{folder}_{name}.py": text for folder in ("a", "b", "c") for name, text in endings.items()}
    commands = "ruff format --check --exclude a", "ruff check --exclude b --select F,I", "mypy --cache-dir=$$HOME a b"
    project.env["HOME"] = str(project.outside / "mypy")
    write_step(project, "make lint", files | {"Makefile": "lint:\n" + "".join(f"\t{line}\n" for line in commands)})
    folders = {"ruff-format": "a", "ruff": "b", "mypy": "c"}
    narrow = [step_sweep(name) for name in folders]
    whole = [step_sweep(f"{name} accepted", name, **{"except": folder}) for name, folder in folders.items()]
    ran = project.run(*narrow, *whole)
    blind = [sorted(path for path in files if path.startswith(f"{folder}/")) for folder in folders.values()]
    assert [case.get("blind") for case in ran.cases.values()] == [*blind, [], [], []], ran.out


@pytest.mark.parametrize(
    ("script", "outcome", "cause"),
    [
        ("flake8; ruff check", "broken", "trips another tool of the step: `flake8` reported `F601`."),
        ("ruff check || true; flake8", "wrong-reason", "trips another tool of the step"),
        ("flake8 || true; ruff check", "wrong-reason", "trips another tool of the step"),
    ],
)
def test_a_fault_that_trips_another_tool_of_the_step_gives_no_list(project, script, outcome, cause):
    needs("ruff", "flake8")
    write_step(project, script, {"a.py": ""})
    case = project.run(step_sweep("ruff", append="A = {1: 1, 1: 2}\n") | {"finding": "F601"}).case
    assert (case["outcome"], "blind" in case, cause in case["reason"]) == (outcome, False, True), case["reason"]


@pytest.mark.parametrize(
    ("recipe", "outcome"),
    [
        ("for file in *.py; do ruff check $$file; done", "bypassed"),
        ("for file in *.py; do (ruff check $$file); done", "bypassed"),
        ("ruff check || true; ruff check a.py", "bypassed"),
        ("ruff check a.py; code=$$?; ruff check b.py c.py; code=$$?; exit $$code", "bypassed"),
        ("lint() { ruff check $$@; }; lint a.py; lint b.py c.py", "bypassed"),
        ("ruff check c.py || true; ruff check a.py b.py", "bypassed"),
        ("ruff check b.py c.py; ruff check a.py", "bypassed"),
        ("for file in *.py; do ruff check $$file || failed=1; done; exit $${failed:-0}", "ok"),
        ("ruff check --exit-zero; ruff check", "ok"),
    ],
)
def test_a_step_that_heeds_only_some_runs_of_its_tool_is_bypassed(project, recipe, outcome):
    needs("make", "ruff")
    write_step(project, "make lint", {"Makefile": f"lint:\n\t{recipe}\n", "a.py": "", "b.py": "", "c.py": ""})
    assert project.run(step_sweep("ruff")).outcomes == [outcome]


@pytest.mark.parametrize("is_a_step", [True, False])
@pytest.mark.parametrize(("flag", "outcome"), [("", "bypassed"), ("-e", "ok")])
@pytest.mark.parametrize(
    "loop", ["for file in *.py; do\n", "for file in *.py\ndo\n", "ls *.py | while read file; do\n"]
)
def test_a_loop_in_a_script_must_heed_each_run(project, loop, flag, outcome, is_a_step):
    needs("ruff")
    script = f"sh {flag} lint.sh"
    write_step(project, script, {"lint.sh": f"{loop}  ruff check $file\ndone\n", "a.py": "", "b.py": ""})
    by_run = control("c", "detected", script, checker="ruff", format="console", sweep=True)
    assert project.run(step_sweep("ruff") if is_a_step else by_run).outcomes == [outcome]


def test_pytest_that_stops_at_its_first_failure_sees_10_files(project):
    needs("pytest")
    old = ["old/test_a.py", "old/test_b.py"]
    project.write(dict.fromkeys([*old, *(f"tests/test_{number}.py" for number in range(10))], TEST))
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    case = project.run(control("c", "detected", "pytest -x tests", checker="pytest", format="console", sweep=True)).case
    assert (case["blind"], "pytest sees 10 of 12 files; 2 are blind." in case["reason"]) == (old, True)


def test_pytests_odd_files_are_each_told_apart(project):
    needs("pytest")
    marked = "import pytest\n\npytestmark = %s\n\n\n"
    fixture = "import pytest\n@pytest.fixture(autouse=True, params=[1, 2])\ndef each(request): pass\n"
    seen = {
        "test_parameters.py": marked % "[\n    pytest.mark.parametrize('a', [1]),\n]" + "def test_sum(a): pass\n",
        "fixture/test_fixture.py": TEST,
        "test_importer.py": "from build.test_imported import *\n",
        "build/test_imported.py": TEST,
    }
    blind = {
        "build/test_built.py": TEST,
        "test_expected_to_fail.py": marked % "pytest.mark.xfail" + TEST,
        "test_off.py": "__test__ = False\n",
        "test_skipped.py": marked % "pytest.mark.skip" + TEST,
    }
    project.write(seen | blind | {"fixture/conftest.py": fixture, "helper.py": TEST})
    case = project.run(control("c", "detected", checker="pytest", sweep=True, strict=True)).case
    assert (case["swept"], case["blind"]) == (8, list(blind)), case["reason"]
    assert "The planted test was skipped in `test_expected_to_fail.py`, `test_skipped.py`." in case["reason"]


def test_the_second_fault_serves_where_the_first_is_not_collected(project):
    needs("pytest")
    project.write({"pytest.ini": "[pytest]\npython_functions = check_*\n", "test_a.py": "def check_sum(): pass\n"})
    first, second = (
        control(str(sweep), "detected", checker="pytest", sweep=sweep) for sweep in (True, {"fault": "failing-class"})
    )
    ran = project.run(first, second)
    assert ran.outcomes == ["missed", "ok"]
    assert 'try `sweep.fault = "failing-class"`' in ran.cases["True"]["reason"]


def test_a_fault_that_stops_the_collection_gives_no_list(project):
    needs("pytest")
    project.write({"test_a.py": TEST, "test_b.py": TEST})
    keys = {"checker": "pytest", "sweep": {"append": "def test_{n}(): assert 0\nimport gone\n"}, "finding": "test_{n}"}
    case = project.run(control("c", "detected", **keys)).case
    assert (case["outcome"], "blind" in case) == ("broken", False)


def test_another_rule_at_the_planted_line_does_not_make_a_file_seen(project):
    needs("ruff")
    settings = "lint.select = ['F601', 'E501']\nline-length = 20\nlint.per-file-ignores = {'b.py' = ['F601']}\n"
    project.write({"ruff.toml": settings, "a.py": "", "b.py": ""})
    case = project.run(control("c", "detected", checker="ruff", sweep=True)).case
    assert (case["outcome"], "the fault in 1 file (`b.py`)" in case["reason"]) == ("broken", True)


def test_ruff_is_swept_under_preview_and_fix(project):
    needs("ruff")
    project.write({"ruff.toml": "preview = true\nfix = true\n", "a.py": "", "b.pyi": ""})
    run = "ruff check --exit-non-zero-on-fix"
    assert project.run(control("c", "detected", run, checker="ruff", format="console", sweep=True)).code == 0


@pytest.mark.parametrize(
    ("tool", "file", "line"),
    [
        ("ty", "a.py", 'A: int = "a"  # type: ignore[assignment]  # ty: ignore[invalid-assignment]'),
        ("pyright", "a.pyi", "A: list  # type: ignore[type-arg]"),
    ],
)
def test_a_type_checkers_fault_leaves_the_comments_of_mypy_in_use(project, tool, file, line):
    needs("mypy", tool)
    write_step(project, f"mypy --strict . && {tool} {'check' * (tool == 'ty')}", {file: f"{line}\n"})
    case = project.run(step_sweep(tool)).case
    assert (case["outcome"], case["blind"]) == ("ok", []), case["reason"]
