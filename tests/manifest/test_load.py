"""A bad manifest exits 2 before anything runs, and says where and why."""

import json
import os
import random
import tomllib

import pytest
from random_inputs import damaged
from support import FINDING, REPOSITORY, control_that_holds, linux, posix, reporting, run_with_limits

from verdict_gate.core import limits
from verdict_gate.core.problem import UsageError
from verdict_gate.manifest.load import load

MANY_PROBLEMS = """\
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
"""


def test_every_problem_is_listed_with_its_line(project):
    lines = project.run_toml(MANY_PROBLEMS).err.splitlines()
    assert [line.removeprefix("error: .github/verdict-gate.toml:") for line in lines] == [
        "3: In checker `drift`, `timout` is an unknown key. Did you mean `timeout`?",
        "11: In control `one`, `expect` must be one of `pass`, `detected`, `refused`, not `detcted`. "
        "Did you mean `detected`?",
        "14: In control `one`, `id` is a duplicate, as another control is named `one`. Rename one of them.",
        "15: In control `one`, `checker` names an unknown checker, `rufff`. Did you mean `ruff`?",
        "18: In control 3, `id` is required.",
        "18: In control 3, `expect` is required.",
        "22: In control 3, `plant[1].file` must be a path inside the working directory. "
        "Make it relative, without `..`.",
    ]


def test_a_bad_manifest_exits_2_and_runs_nothing(project):
    assert project.run_toml(MANY_PROBLEMS).code == 2
    assert not (project.root / "ran").exists()


def test_a_bad_manifest_reaches_every_destination_in_actions(project):
    project.in_actions()
    ran = project.run_toml(MANY_PROBLEMS)
    assert ran.annotations()[0].startswith("::error file=.github/verdict-gate.toml,line=3,")
    assert "Nothing ran: 7 problems" in project.summary
    assert "Did you mean `timeout`?" in project.summary
    assert (project.outputs["passed"], project.outputs["exit-code"]) == ("false", "2")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "has no controls"),
        ("[[controls]]\nid = 'a'", "Did you mean `control`?"),
        ("[control]\nid = 'a'", "double square brackets"),
        ("[checker.a]\nextends = 'b'\n[checker.b]\nextends = 'a'", "leads in a circle"),
        ("[checker.ruff]\nargs = ['x']\n[[control]]\nid = 'a'\nchecker = 'ruff'\nexpect = 'pass'", 'extends = "ruff"'),
        ("[[probe]]\nid = 'a'\nrun = ['x']\nskip = { unknown-flags = 'why' }", "Did you mean `unknown-flag`?"),
        ("[[probe]]\nid = 'a'\nrun = 'x | y'", "without a shell"),
        ("\n\n[[control]\n", ":3: The manifest is not valid TOML"),
        ('[[control]]\ncwd = "src\\shop"', "Write paths with `/`"),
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
    ("name", "complaint"), [("gone.toml", "no manifest file"), ("m.yml", "YAML"), ("m.json", "repeats the key `id`")]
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
run = {json.dumps(reporting(3, FINDING | {"file": "file"}))}
cwd = 'my données\\sub'
format = "Native"
expect = " Detected"
finding = {{ file = '.\\my données\\sub\\file' }}
"""
    ran = project.run_toml(form(text))
    assert (ran.code, ran.case["id"]) == (0, "dérive")


def test_a_json_manifest_has_line_numbers_too(project):
    ran = project.run(control_that_holds(), control_that_holds("second", tmeout=1))
    line = project.manifest_file.read_text().splitlines().index('   "tmeout": 1') + 1
    assert f"manifest.json:{line}: In control `second`" in ran.err


@pytest.mark.parametrize("name", ["line 99", "(at line 99, column 1)"])
def test_a_key_that_reads_like_a_position_does_not_hide_the_real_one(project, name):
    ran = project.run_toml(f'[checker."{name}"]\n[checker."{name}"]\n')
    assert ran.code == 2
    assert "verdict-gate.toml:2: The manifest is not valid TOML" in ran.err


@linux
@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("m.toml", lambda: "#" * (limits.MANIFEST_BYTES + 1), "larger than 16 MiB"),
        ("m.toml", lambda: "a = " + "[" * 100_000, "nested"),
        ("m.toml", lambda: "a." * 100_000 + "a = 1", "nested"),
        ("m.json", lambda: "[" * 300 + "]" * 300, "nested"),
        ("m.json", lambda: "[" * 1_000_000, "nested"),
        ("m.json", lambda: json.dumps({"control": [{}] * (limits.CONTROLS + 1)}), "more than 100,000"),
    ],
)
def test_a_manifest_past_a_limit_is_refused(project, name, text, said):
    project.write({name: text()})
    ran = run_with_limits(project, "run", name)
    assert ran.code == 2
    assert said in ran.err


@posix
def test_a_fifo_as_the_manifest_does_not_hang(project):
    os.mkfifo(project.root / "m.toml")
    assert project.gate("run", "m.toml").code == 2


@pytest.mark.parametrize("suffix", ["toml", "json"])
def test_a_damaged_manifest_loads_or_gives_a_clear_error(tmp_path, suffix):
    rng, path, refused = random.Random(5), tmp_path / f"m.{suffix}", 0
    text = (REPOSITORY / ".github/verdict-gate.toml").read_text(encoding="utf-8")
    data = (text if suffix == "toml" else json.dumps(tomllib.loads(text))).encode()
    for _ in range(500):
        path.write_bytes(damaged(rng, data))
        try:
            assert load(str(path)).path
        except UsageError as error:
            refused += 1
            assert error.problems
            assert all(problem.message and problem.place for problem in error.problems)
    assert 100 < refused < 500
