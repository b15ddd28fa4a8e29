"""docs/architecture.md says which files an addition touches. Each test makes one in a copy of the package."""

import shutil

import pytest
from support import PYTHON, REPOSITORY, control, python
from workflows import WORKFLOW, workflow

COMMAND = """\
def execute(arguments, stop, redactor):
    print("hello")
    return 0
"""
READER = """\
from verdict_gate.core.observation import Case, CaseKind, Report


def read(data, checker):
    return Report(tuple(Case(CaseKind.FINDING, word) for word in data.decode().split()), None)
"""
BUILT_IN = """\
run = ["todo"]
report = "stdout"
format = "lines"
pattern = "(?P<id>TODO)"
"""
PRINTS_A_FINDING = python("print('TODO'); sys.exit(3)")


@pytest.fixture
def package(project):
    return shutil.copytree(REPOSITORY / "verdict_gate", project.root / "verdict_gate")


def insert_after(path, line, addition):
    before, found, after = path.read_text("utf-8").partition(line)
    assert found
    path.write_text(before + found + addition + after, "utf-8")


def run_changed_gate(project, *words):
    return project.call(PYTHON, "-m", "verdict_gate", *words)


def test_a_new_command_touches_two_files(project, package):
    (package / "cli/greet.py").write_text(COMMAND)
    row = '"greet": _Command("verdict_gate.cli.greet", _output_flags, "say hello", ""),'
    insert_after(package / "cli/arguments.py", "_COMMANDS = {", row)
    assert run_changed_gate(project, "greet") == "hello\n"


def test_a_new_format_touches_two_files(project, package):
    (package / "reports/words.py").write_text(READER)
    insert_after(package / "reports/formats.py", "from verdict_gate.reports import ", "words, ")
    insert_after(
        package / "reports/formats.py", "_TABLE = (", 'Format("words", "word", ".txt", words.read, _REPORT_KEYS),'
    )
    detects = control("c", "detected", PRINTS_A_FINDING, format="words", report="stdout", finding="TODO")
    assert "1 control held" in run_changed_gate(project, *project.run_words(detects))


def test_a_new_built_in_touches_one_file(project, package):
    (package / "tools/built_in/todo.toml").write_text(BUILT_IN)
    detects = control("c", "detected", PRINTS_A_FINDING, checker="todo", finding="TODO")
    assert "1 control held" in run_changed_gate(project, *project.run_words(detects))


def test_that_file_also_tells_the_audit_of_the_tool(project, package):
    hazard = '[[tool.hazard]]\neffect = "never-fails"\nwhen = "--gently"\nadvice = "Be firm."\n'
    (package / "tools/built_in/todo.toml").write_text(BUILT_IN + hazard)
    project.write({WORKFLOW: workflow("- run: todo --gently")})
    assert "Be firm. [only-reports]" in run_changed_gate(project, "audit")
