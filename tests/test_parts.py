"""CI runs the tests in parts, so a test that no part runs could fail unseen."""

import subprocess

import pytest
from support import PYTHON, REPOSITORY

FILES = [
    "tests/core/test_matcher.py",
    "tests/core/test_text.py",
    "tests/gate/test_facts.py",
    "tests/workspace/test_git.py",
]


def collect(*words):
    command = [PYTHON, "-m", "pytest", "--collect-only", "--quiet", *FILES, *words]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)


def names(*words):
    return [line for line in collect(*words).stdout.splitlines() if "::" in line]


def test_the_parts_together_hold_each_test_once():
    parts = [names("--part", f"{number}/3") for number in (1, 2, 3)]
    assert all(parts)
    assert sorted(name for part in parts for name in part) == sorted(names())
    files = [{name.partition("::")[0] for name in part} for part in parts]
    assert sum(map(len, files)) == len(FILES)


def test_the_tests_of_real_tools_run_only_on_request():
    marked = names("-m", "real_tools")
    assert marked
    assert sorted(names() + marked) == sorted(names("--real-tools")) == sorted(names("--require-programs"))


@pytest.mark.parametrize("text", ["0/2", "3/2", "2"])
def test_a_part_that_does_not_exist_is_refused(text):
    ran = collect("--part", text)
    assert ran.returncode == pytest.ExitCode.USAGE_ERROR
    assert f"invalid part value: '{text}'" in ran.stderr
