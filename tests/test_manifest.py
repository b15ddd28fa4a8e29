"""A bad manifest exits 2 before anything runs, and says where and why."""

import json

import pytest
from support import CLEAN, VIOLATION, checker, control, holding, python

from verdict_gate.manifest.locate import Lines


def test_every_problem_is_listed_with_its_line(project):
    project.in_actions()
    ran = project.run_toml("""\
[checker.drift]
run = ["touch", "ran"]
timout = 5

[[control]]
id = "one"
description = '''
[[control]]
'''
run = ["touch", "ran"]
expect = "detcted"

[[control]]
id = "one"
checker = "rufff"
expect = "pass"

[[control]]
run = "x"
plant = [
  { file = "a", append = "x" },
  { file = "../b", append = "x" },
]
""")
    assert [line.removeprefix("error: .github/verdict-gate.toml:") for line in ran.err.splitlines()] == [
        "3: checker `drift`: `timout` is an unknown key; did you mean `timeout`?",
        "11: control `one`: `expect` must be one of `pass`, `detected`, `refused`, not `detcted`; "
        "did you mean `detected`?",
        "14: control `one`: `id` is a duplicate: another control is named `one`",
        "15: control `one`: `checker` names an unknown checker `rufff`; did you mean `ruff`?",
        "18: control 3: `id` is required",
        "18: control 3: `expect` is required",
        "22: control 3: `plant[1].file` must be a path inside the working directory: relative, and without `..`",
    ]
    assert (ran.code, (project.root / "ran").exists()) == (2, False)
    assert ran.annotations()[0].startswith("::error file=.github/verdict-gate.toml,line=3,")
    assert "Nothing ran: 7 problems" in project.summary and "did you mean `timeout`?" in project.summary
    assert (project.outputs["passed"], project.outputs["exit-code"]) == ("false", "2")


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"run": []}, "`run` must begin with a program"),
        ({"run": "x", "args": ["a"]}, "write `{args}`"),
        ({"run": "x", "prefix": ["uv"]}, "needs an array"),
        ({"run": ["x", "-c={args}"]}, "a word of its own"),
        ({"args": "a b"}, "`args` must be an array"),
        ({"timeout": 0}, "`timeout` must be a number"),
        ({"timeout": "5"}, "`timeout` must be a number"),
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
        ({"format": "lines", "finding": "*", "pattern": "x"}, "named group `id`"),
        ({"format": "lines", "finding": "*", "pattern": "(?P<id>x)", "levels": ["error"]}, "needs a group `level`"),
        ({"format": "sarif", "finding": "*", "min-cases": 1}, "`min-cases` does not apply to the sarif format"),
        ({"assertions": ["x"]}, "`assertions` does not apply"),
        ({"finding": []}, "must not be empty"),
        ({"finding": {}}, "must be an id"),
        ({"finding": {"message": ""}}, "must not be empty"),
        ({"finding": {"mesage": "x"}}, "did you mean `message`?"),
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
    ("text", "complaint"),
    [
        ("", "has no controls"),
        ("[[controls]]\nid = 'a'", "did you mean `control`?"),
        ("[control]\nid = 'a'", "double square brackets"),
        ("[checker.a]\nextends = 'b'\n[checker.b]\nextends = 'a'", "leads in a circle"),
        ("[checker.ruff]\nargs = ['x']\n[[control]]\nid = 'a'\nchecker = 'ruff'\nexpect = 'pass'", 'extends = "ruff"'),
        ("[[probe]]\nid = 'a'\nrun = ['x']\nskip = { unknown-flags = 'why' }", "did you mean `unknown-flag`?"),
        ("[[probe]]\nid = 'a'\nrun = 'x | y'", "without a shell"),
        ("\n\n[[control]\n", ":3: the manifest is not valid TOML"),
        ('[[control]]\ncwd = "src\\shop"', "write paths with `/`"),
        ("[[control]]\nid = \u201ca\u201d", "curly quotes"),
        ("control:\n  - id: a\n", "looks like YAML"),
        ("id = 'é'".encode("cp1252"), "not UTF-8"),
        ("id = 'a'".encode("utf-16"), "not UTF-8"),
        ("id = 'a'".encode("utf-16-le"), "UTF-16"),
    ],
)
def test_a_bad_file(project, text, complaint):
    ran = project.run_toml(text)
    assert ran.code == 2
    assert complaint in ran.err


@pytest.mark.parametrize(
    ("name", "complaint"), [("gone.toml", "no manifest file"), ("m.yml", "YAML"), ("m.json", "`id` is repeated")]
)
def test_a_bad_path(project, name, complaint):
    project.write({"m.yml": "control: []", "m.json": '{"control": [{"id": "a", "id": "b"}]}'})
    ran = project.gate("run", name)
    assert ran.code == 2
    assert complaint in ran.err


@pytest.mark.parametrize("form", [str, lambda text: "\ufeff" + text, lambda text: text.replace("\n", "\r\n")])
def test_a_manifest_as_people_save_and_type_it(project, form):
    project.write({"my données/sub/file": ""})
    text = f"""\
[[control]]
id = "dérive"
run = {json.dumps(checker(3, VIOLATION | {"file": "file"}))}
cwd = 'my données\\sub'
format = "Native"
expect = " Detected"
finding = {{ file = '.\\my données\\sub\\file' }}
"""
    ran = project.run_toml(form(text))
    assert (ran.code, ran.case["id"]) == (0, "dérive")


def test_a_users_checker_is_never_changed_by_a_built_in_of_its_name(project):
    assert project.run(control("c", "pass", checker="pytest"), checker={"pytest": {"run": checker(0, CLEAN)}}).code == 0


def test_a_table_can_extend_the_built_in_of_its_own_name(project):
    tables = {"flake8": {"extends": "flake8", "run": python("print('a.py:1:1: F401 unused'); sys.exit(1)")}}
    assert project.run(control("c", "detected", checker="flake8", finding="F401"), checker=tables).code == 0


def test_a_json_manifest_has_line_numbers_too(project):
    ran = project.run(holding(), holding("second", tmeout=1))
    line = project.manifest_file.read_text().splitlines().index('   "tmeout": 1') + 1
    assert f"manifest.json:{line}: control `second`" in ran.err


def test_lines_of_keys_in_every_toml_form():
    text = '''\
when = 2026-01-01 10:00:00.5 # [[control]]
probe = [ { id = "a" },
  { "i\\u0064" = 'b]' } ]
[[control]]
text = """a \\""" "
[[control]]"""""
plant.file = "x"
[[control]]
[[control.plant]]
[[control.plant]]
file = "y"
[checker."a.b".env]
A = "1"'''
    paths = [
        ("probe", 1, "id"),
        ("control", 0, "plant", "file"),
        ("control", 1, "id"),
        ("control", 1, "plant", 1, "file"),
    ]
    lines = Lines(text, is_json=False)
    assert [lines.of(path) for path in (*paths, ("checker", "a.b", "env", "A"))] == [3, 7, 8, 11, 13]
