"""Each key's own check, and the rules that span several keys."""

import pytest
from support import control, control_that_holds, python

REFUSAL = control("r", "refused", python("sys.exit('Aborted')"), finding={"message": "Aborted"})


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"run": []}, "`run` must begin with a program"),
        ({"run": "x", "args": ["a"]}, "write `{args}`"),
        ({"run": "x", "prefix": ["uv"]}, "needs an array"),
        ({"run": ["x", "-c={args}"]}, "a word of its own"),
        ({"args": "a b"}, "`args` must be an array"),
        ({"timeout": 0}, "`timeout` must be a plain number"),
        ({"timeout": "5"}, "`timeout` must be a plain number"),
        ({"skip": True}, "must be the reason"),
        ({"strict": "yes"}, "true or false"),
        ({"repeat": 0}, "`repeat` must be a whole number"),
        ({"env": {"A=B": "x"}}, "variable name"),
        ({"report": "{report}"}, "takes no placeholder"),
        ({"cwd": "src\new"}, "control character"),
        ({"exit": {"detected": [1]}}, "may not detect with 0, 1 or 2"),
        ({"exit": {"detected": [3], "usage": [3]}}, "as a usage code"),
        ({"exit": {"detected": []}}, "at least one"),
        ({"format": "junit"}, "`finding` is required"),
        ({"format": "lines", "finding": "*"}, "`pattern` is required"),
        ({"format": "lines", "finding": "*", "pattern": "("}, "not a regular expression"),
        ({"format": "lines", "finding": "*", "pattern": ["(?P<rule>x)"]}, "unknown group `rule`"),
        ({"format": "lines", "finding": "*", "pattern": "x", "end": "(?P<id>x)"}, "unknown group `id`"),
        ({"format": "lines", "finding": "*", "pattern": "x", "min-cases": 1}, "needs a group `count`"),
        ({"format": "console", "finding": "F401"}, "since there is no `pattern`"),
        ({"format": "console"}, "since there is no `pattern`"),
        ({"format": "console", "finding": {"message": "x"}, "report": "stdout"}, "does not apply to the console"),
        (
            {"format": "console", "finding": {"message": "x"}, "exit": {"detected": [1]}},
            "does not apply to the console",
        ),
        (
            {"format": "console", "finding": {"message": "x"}, "plant": {"file": "a", "write": "a x"}},
            "plant's own text",
        ),
        ({"console": {"args": []}}, "unknown key"),
        ({"format": "lines", "finding": "*", "pattern": "(?P<id>x)", "levels": ["error"]}, "needs a group `level`"),
        ({"format": "sarif", "finding": "*", "min-cases": 1}, "`min-cases` does not apply to the sarif format"),
        ({"assertions": ["x"]}, "`assertions` does not apply"),
        ({"finding": []}, "must not be empty"),
        ({"finding": {}}, "must be an id"),
        ({"finding": {"message": ""}}, "must not be empty"),
        ({"finding": {"mesage": "x"}}, "Did you mean `message`?"),
        ({"expect": "pass", "finding": "x"}, "makes no sense"),
        ({"expect": "refused"}, "a mistyped command"),
        ({"expect": "refused", "finding": "x"}, "a mistyped command"),
        ({"plant": {"file": "a", "replace": "x"}}, "`replace` and `with`"),
        ({"plant": {"file": "a", "delete": False}}, "`delete = true`"),
        ({"plant": {"file": "/etc/a", "write": "x"}}, "inside the working directory"),
        ({"plant": {"file": "C:\\a", "write": "x"}}, "inside the working directory"),
        ({"plant": {"file": "a", "write": "x"}, "cwd": "/"}, "must be relative"),
        ({"extends": "ruff"}, "unknown key"),
    ],
)
def test_a_bad_control(project, keys, complaint):
    ran = project.run(control("c", "detected", ["x"]) | keys)
    assert ran.code == 2
    assert complaint in ran.err


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("exit", {"detected": [4]}),
        ("report", "stdout"),
        ("strict", True),
        ("format", "sarif"),
        ("errors", ["E1"]),
        ("notes", ["N1"]),
        ("python-path", ["src"]),
    ],
)
def test_a_key_that_a_refusal_ignores_warns_but_does_not_fail(project, key, value):
    ran = project.run(REFUSAL | {key: value})
    assert (ran.code, ran.outcomes) == (0, ["ok"])
    assert f"In control `r`, `{key}` has no effect" in ran.out


def test_an_ignored_key_is_annotated_at_its_line(project):
    project.in_actions()
    ran = project.run(REFUSAL | {"strict": True})
    line = project.manifest_file.read_text().splitlines().index('   "strict": true') + 1
    (warning,) = ran.annotations("warning")
    assert f"manifest.json,line={line}," in warning


def test_a_table_that_only_refusals_use_warns_once(project):
    controls = [REFUSAL | {"id": name, "checker": "tool"} for name in ("a", "b")]
    assert project.run(*controls, checker={"tool": {"strict": True}}).out.count("`strict` has no effect") == 1


def test_a_table_that_another_control_needs_does_not_warn(project):
    controls = REFUSAL | {"checker": "tool"}, control_that_holds(checker="tool")
    ran = project.run(*controls, checker={"tool": {"strict": True}})
    assert ran.code == 0
    assert "has no effect" not in ran.out


def test_a_built_ins_own_keys_never_warn(project):
    ran = project.run(REFUSAL | {"checker": "pytest"})
    assert ran.code == 0
    assert "has no effect" not in ran.out
