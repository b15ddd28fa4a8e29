"""The entries of `except` that the gate offers for blind files."""

import pytest

from verdict_gate.gate.sweep import entries_to_accept


@pytest.mark.parametrize(
    ("blind", "entries"),
    [
        (["docs/a.py"], ["docs/a.py"]),
        (["a.py", "b.py"], ["a.py", "b.py"]),
        (["docs/a.py", "docs/deep/b.py"], ["docs/**"]),
        (["docs/deep/a.py", "docs/deep/b.py"], ["docs/deep/**"]),
        (["src/a.py", "src/b.py"], ["src/a.py", "src/b.py"]),
        (["src/old/a.py", "src/old/b.py"], ["src/old/**"]),
    ],
)
def test_only_a_folder_of_several_files_with_none_seen_becomes_a_glob(blind, entries):
    assert entries_to_accept(blind, seen=["src/seen.py"]) == entries
