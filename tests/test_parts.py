"""CI runs the tests in parts, so a test that no part runs could fail unseen."""

import subprocess

import pytest
from support import PYTHON, REPOSITORY


def collect(*words):
    command = [PYTHON, "-m", "pytest", "--collect-only", "--quiet", "tests/core/test_matcher.py", *words]
    return subprocess.run(command, cwd=REPOSITORY, capture_output=True, text=True)


def names(*words):
    return [line for line in collect(*words).stdout.splitlines() if "::" in line]


def test_the_parts_together_hold_each_test_once():
    parts = [names("--part", f"{number}/3") for number in (1, 2, 3)]
    assert all(parts)
    assert sorted(name for part in parts for name in part) == sorted(names())


@pytest.mark.parametrize("text", ["0/2", "3/2", "2"])
def test_a_part_that_does_not_exist_is_refused(text):
    ran = collect("--part", text)
    assert ran.returncode == pytest.ExitCode.USAGE_ERROR
    assert f"invalid part value: '{text}'" in ran.stderr
