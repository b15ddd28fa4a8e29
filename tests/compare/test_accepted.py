"""Accepting a weaker difference, and that an acceptance covers no other."""

import tomllib

import pytest
from comparing import PYPROJECT, SOURCES, ci, commit, compare, compared, edit
from support import posix
from workflows import WORKFLOW

FOLDER = ".github/verdict-gate-accepted"
BASE = ci("pytest --cov", "mypy src") | {
    PYPROJECT: "[tool.coverage.report]\nfail_under = 90\n[tool.mypy]\nstrict = true\n"
}
LOWER = {PYPROJECT: ("90", "80")}
REASON = 'The "old" module\\ is going.\nSoon.'


def accept(project, reason=REASON):
    assert compare(project, "--accept", reason).code == 0
    return sorted(project.root.glob(f"{FOLDER}/*"))


def test_one_readable_file_makes_it_green(project):
    assert compared(project, BASE, LOWER).code == 3
    (file,) = accept(project)
    changes = ["setting | coverage | pyproject.toml | fail_under = 90 -> fail_under = 80"]
    assert tomllib.loads(file.read_text()) == {"reason": REASON, "changes": changes}
    ran = compare(project)
    assert (ran.code, ran.case["level"], ran.case["ok"], ran.case["accepted"]) == (0, "weaker", True, REASON)
    assert accept(project) == [file]


def test_a_file_of_the_first_release_still_counts(project):
    """The ids are stored by users, so their spelling must stay."""
    stored = (
        'reason = "Meant."\nchanges = [\n'
        '  "check | mypy | ci.yml/check/mypy src | mypy src -> gone",\n'
        '  "wiring | coverage | ci.yml/check/pytest --cov | not set -> if: vars.A",\n'
        '  "wiring | pytest | ci.yml/check/pytest --cov | not set -> if: vars.A",\n'
        '  "command | pytest | ci.yml/check/pytest --cov | not set -> -k total",\n'
        '  "setting | coverage | pyproject.toml | fail_under = 90 -> fail_under = 80",\n'
        '  "source | ruff | src/shop/cart.py | not set -> # ruff: noqa: F401 | F401",\n]\n'
    )
    edits = ci("pytest --cov -k total", keys="if: vars.A") | {PYPROJECT: "[tool.coverage.report]\nfail_under = 80\n"}
    ran = compared(project, BASE, edits | {"src/shop/cart.py": "# ruff: noqa: F401\n", f"{FOLDER}/a.toml": stored})
    assert ran.code == 0, ran.out
    assert ran.cases.keys() == set(tomllib.loads(stored)["changes"])


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (LOWER, {PYPROJECT: ("80", "70")}),
        (LOWER, {WORKFLOW: ("mypy src", "mypy src || true")}),
        ({PYPROJECT: ("strict", "warn_return_any")}, {PYPROJECT: ("warn_return_any = true", "")}),
        ({PYPROJECT: ("true", "true\nexclude = 'legacy'")}, {PYPROJECT: ("legacy", "legacy|cart")}),
    ],
)
def test_it_accepts_no_greater_difference_and_no_other(project, first, then):
    compared(project, BASE, first)
    accept(project)
    edit(project, then)
    assert compare(project).code == 3


def test_the_skip_of_one_test_does_not_accept_that_of_another_with_its_name(project):
    tests = "describe('a', () => it('adds', f));\ndescribe('b', () => it('adds', g));\n"
    compared(project, {"a.test.js": tests}, {"a.test.js": ("it('adds', f", "it.skip('adds', f")})
    accept(project)
    edit(project, {"a.test.js": ("it('adds'", "it.skip('adds'")})
    assert compare(project).code == 3


def test_it_outlasts_other_edits(project):
    compared(project, BASE, LOWER)
    accept(project)
    edit(project, {PYPROJECT: ("[tool.coverage", "[project]\n\n[tool.coverage"), "src/new.py": "a = 1\n"})
    assert compare(project).code == 0


def test_a_file_of_the_base_accepts_nothing_even_if_it_is_edited_or_renamed_and_may_be_deleted(project):
    compared(project, BASE, LOWER)
    (file,) = accept(project)
    name, text = file.relative_to(project.root).as_posix(), file.read_text()
    commit(project, BASE)
    for edits in ({}, {name: f"{text}\n"}, {name: None, f"{FOLDER}/other.toml": text}):
        project.write(BASE | {name: text})
        edit(project, LOWER | edits)
        assert compare(project).code == 3
    project.write(BASE)
    edit(project, {f"{FOLDER}/other.toml": None})
    assert compare(project).results["cases"] == []


def test_two_changes_with_one_reason_write_different_files(project):
    compared(project, BASE, LOWER)
    (first,) = accept(project)
    first.unlink()
    assert accept(project) != [first]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("reason = ", "It can't be parsed"),
        ('changes = ["a"]', "It needs a `reason`"),
        ('reason = "a"\nchanges = "*"', "It needs `changes`"),
    ],
)
def test_a_broken_file_accepts_nothing_and_says_why(project, text, why):
    ran = compared(project, BASE, LOWER | {f"{FOLDER}/a.toml": text})
    assert ran.code == 3
    assert f"{FOLDER}/a.toml:1: This file accepts nothing. {why}" in ran.out


def test_with_nothing_weaker_no_file_is_written(project):
    commit(project, SOURCES | BASE)
    assert accept(project) == []


@posix
def test_it_never_writes_through_a_link(project):
    compared(project, BASE, LOWER)
    (project.root / FOLDER).symlink_to(project.temp)
    assert compare(project, "--accept", REASON).code == 2
    assert not list(project.temp.iterdir())
