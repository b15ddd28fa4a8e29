"""How a control's keys combine with those of the checkers that it builds on."""

import json

import pytest
from support import CLEAN, PYTHON, control, needs, python, real_tools, reporting

from verdict_gate.core.problem import UsageError
from verdict_gate.manifest.load import loads


def checker_of(*, tables=None, **keys):
    document = {"checker": tables or {}, "control": [control("c", "pass", **keys)]}
    return loads(json.dumps(document), "m.json").controls[0].checker


@pytest.fixture
def seen_by_the_command(project):
    """What a command gets from two tables and its control, which all set some of the same keys."""
    project.write({"sub/file": ""})
    saves = "import json; json.dump({'args': sys.argv[1:], **os.environ}, open(os.environ['SAVE_TO'], 'w'))"
    run = reporting(0, CLEAN, before=saves)
    tables = {
        "base": {"run": [*run[1:], "{args}", "last"], "args": ["far"], "env": {"SAVE_TO": "{root}/seen", "B": "far"}},
        "child": {"extends": "base", "prefix": [PYTHON], "cwd": "sub", "env": {"B": "near"}},
    }
    near = control("c", "pass", checker="child", args=["${root}", "{other}", "{root}"], env={"C": 7})
    assert project.run(near, checker=tables).code == 0
    return json.loads((project.root / "seen").read_text())


def test_nearer_args_replace_farther_ones_whole(project, seen_by_the_command):
    assert seen_by_the_command["args"] == ["${root}", "{other}", str(project.root), "last"]


def test_env_is_merged_and_the_nearer_variable_wins(seen_by_the_command):
    assert {name: seen_by_the_command[name] for name in "BC"} == {"B": "near", "C": "7"}


def test_a_key_that_the_control_leaves_out_is_inherited(project, seen_by_the_command):
    assert seen_by_the_command["PWD"] == str(project.root / "sub")


def test_a_users_checker_is_never_changed_by_a_built_in_of_its_name(project):
    assert (
        project.run(control("c", "pass", checker="pytest"), checker={"pytest": {"run": reporting(0, CLEAN)}}).code == 0
    )


def test_a_table_can_extend_the_built_in_of_its_own_name(project):
    tables = {"flake8": {"extends": "flake8", "run": python("print('a.py:1:1: F401 unused'); sys.exit(1)")}}
    assert project.run(control("c", "detected", checker="flake8", finding="F401"), checker=tables).code == 0


@pytest.mark.parametrize(
    ("name", "new_format", "field"),
    [
        ("mypy", "junit", "pattern"),
        ("pytest", "sarif", "assertions"),
        ("eslint", "junit", "levels"),
        ("bandit", "junit", "examined"),
    ],
)
def test_a_new_format_drops_the_inherited_keys_of_the_old_one(name, new_format, field):
    assert getattr(checker_of(checker=name), field)
    assert not getattr(checker_of(checker=name, format=new_format), field)


def test_a_new_format_keeps_the_inherited_keys_that_it_takes_too():
    assert checker_of(checker="eslint", format="lines", pattern="(?P<id>a)(?P<level>b)").levels == ("error",)


def test_a_return_to_the_old_format_finds_its_keys_again():
    tables = {"as-junit": {"extends": "mypy", "format": "junit"}}
    assert checker_of(checker="as-junit", format="lines", tables=tables).pattern == checker_of(checker="mypy").pattern


@pytest.mark.parametrize("keys", [{"pattern": "(?P<id>a)"}, {"levels": ["error"]}])
def test_a_key_set_beside_the_new_format_must_still_fit_it(keys):
    with pytest.raises(UsageError, match="does not apply to the junit format"):
        checker_of(checker="pylint", format="junit", **keys)


@pytest.mark.parametrize(
    ("name", "key", "empty"),
    [("eslint", "levels", []), ("pytest", "assertions", []), ("bandit", "examined", ""), ("zizmor", "report", "")],
)
def test_an_empty_value_clears_an_inherited_one(name, key, empty):
    assert getattr(checker_of(checker=name), key)
    assert not getattr(checker_of(checker=name, **{key: empty}), key)


def test_an_empty_pattern_is_accepted_with_another_format():
    assert checker_of(checker="mypy", format="junit", pattern="").pattern is None


@real_tools
def test_mypy_can_be_read_through_its_junit_report(project):
    needs("mypy")
    project.write({"a.py": "x: int = 'text'\n"})
    keys = {"checker": "mypy", "format": "junit", "report": "", "args": ["--junit-xml={report}", "a.py"]}
    assert project.run(control("c", "detected", finding={"body": "[assignment]"}, **keys)).outcomes == ["ok"]


def test_a_console_table_applies_at_its_own_level():
    tables = {"mine": {"extends": "pylint", "errors": ["E1"], "console": {"levels": ["e"]}}}
    checker = checker_of(checker="mine", format="console", tables=tables)
    assert (checker.command.run, checker.command.args) == (("pylint",), (".",))
    assert ([error.id for error in checker.errors], checker.levels) == (["E1"], ("e",))
    assert checker_of(checker="mine", format="console", levels=["w"], tables=tables).levels == ("w",)
    assert checker_of(checker="mine", tables=tables).levels == checker_of(checker="pylint").levels


def test_in_the_console_a_nearer_run_drops_inherited_arguments():
    assert checker_of(checker="pylint", format="console", run=["make", "lint"]).command.args == ()
    assert checker_of(checker="pylint", format="console", run=["lint"], args=["src"]).command.args == ("src",)
    assert checker_of(checker="pylint", run=["lint"]).command.args == (".",)


def test_lines_does_not_inherit_what_was_meant_for_junit():
    tables = {"mine": {"extends": "pytest", "min-cases": 5}}
    checker = checker_of(checker="mine", format="lines", pattern="FAILED", tables=tables)
    assert (checker.assertions, checker.min_cases) == ((), 0)
