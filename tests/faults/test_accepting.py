"""The entries of `except` that accept a sweep's blind files."""

import random

import pytest

from verdict_gate.core.globs import path_matches
from verdict_gate.faults.accepting import entries_to_accept, renewed_entries


@pytest.mark.parametrize(
    ("blind", "entries"),
    [
        (["docs/a.py"], ["docs/a.py"]),
        (["a.py", "b.py"], ["a.py", "b.py"]),
        (["docs/a.py", "docs/deep/b.py"], ["docs/**"]),
        (["docs/deep/a.py", "docs/deep/b.py"], ["docs/deep/**"]),
        (["src/a.py", "src/b.py"], ["src/a.py", "src/b.py"]),
        (["src/old/a.py", "src/old/b.py"], ["src/old/**"]),
        (["tests/test_a.py"], ["tests/**"]),
        (["src/a.test.ts"], ["**/*.test.ts"]),
        (["src/a.test.ts", "src/deep/b.int.test.ts", "src/c.ts"], ["**/*.test.ts", "src/c.ts"]),
        (["src/a.mock.ts"], ["src/a.mock.ts"]),
        (["src/a.mock.ts", "src/b.mock.ts"], ["**/*.mock.ts"]),
        (["src/a.spec.ts", "src/b.spec.ts"], ["src/a.spec.ts", "src/b.spec.ts"]),
        (["src/__tests__/a.ts", "lib/__tests__/b.ts"], ["**/__tests__/**"]),
        (["src/test_a.py", "src/a_test.go"], ["**/test_*.py", "**/*_test.go"]),
        (["cloud/a.test.ts", "cloud/index.ts"], ["cloud/**"]),
    ],
)
def test_blind_files_are_accepted_by_the_pattern_that_no_seen_file_follows(blind, entries):
    assert entries_to_accept(blind, seen=["src/seen.py", "src/seen.spec.ts"]) == entries


def test_a_folder_of_which_only_a_subfolder_is_seen_is_accepted_with_its_next_file():
    assert entries_to_accept(["tests/helpers.py", "tests/fakes.py"], seen=["tests/typing/api.py"]) == ["tests/*"]


def test_the_entries_accept_each_blind_file_and_no_seen_one():
    chance = random.Random(26)
    folders = ["", "src/", "tests/", "src/tests/", "src/__tests__/deep/", "e2e/tests/"]
    names = [
        "a.ts",
        "a.test.ts",
        ".test.ts",
        "test.ts",
        "a.b.test.ts",
        "test_a.py",
        "test_.a.py",
        "a_test.go",
        "_test.go",
    ]
    paths = [folder + name for folder in folders for name in names]
    for _ in range(500):
        chosen = chance.sample(paths, chance.randint(2, 12))
        blind, seen = chosen[: (cut := chance.randint(1, len(chosen) - 1))], chosen[cut:]
        entries = entries_to_accept(blind, seen)
        assert [path for path in chosen if any(path_matches(glob, path) for glob in entries)] == blind


@pytest.mark.parametrize(
    ("old", "offered", "renewed"),
    [
        (["gone.py", "t/*"], ["t/**"], ("t/*",)),
        (["t/a.py"], ["t/**"], ("t/**",)),
        (["t/a.py", "seen.py"], ["t/a.py", "t/b.py"], ("t/a.py", "t/b.py")),
    ],
)
def test_an_old_entry_stays_as_long_as_a_file_needs_it(old, offered, renewed):
    assert renewed_entries(old, offered, {"t/a.py", "t/b.py"}) == renewed
