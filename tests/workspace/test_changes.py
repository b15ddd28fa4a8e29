"""The diff that a failed control shows."""

import random

from verdict_gate.faults.patch import apply_hunks, parse_patch
from verdict_gate.workspace.changes import Changes


def diff(before, after):
    return Changes({"a": before}, {"a": after}).diff()


def test_the_diff_turns_the_old_file_into_the_new():
    rng = random.Random(3)
    for _ in range(300):
        old = [b"%d\n" % rng.randrange(20) for _ in range(rng.randint(1, 40))]
        new = list(old)
        for _ in range(rng.randint(1, 3)):
            start = rng.randint(0, len(new))
            new[start : start + rng.randint(0, 2)] = [b"new\n"]
        (file,) = parse_patch(diff(b"".join(old), b"".join(new)).encode())
        assert apply_hunks(b"".join(old), file.hunks) == b"".join(new)


def test_a_change_at_the_end_of_a_long_file_has_its_line_numbers():
    old = b"x\n" * 100_000
    assert diff(old, old + b"y\n") == "--- a/a\n+++ b/a\n@@ -99998,3 +99998,4 @@\n x\n x\n x\n+y"


def test_changes_that_lie_far_apart_are_cut_after_the_first():
    old = b"".join(b"%d\n" % number for number in range(10_000))
    assert diff(old, b"first\n" + old + b"last\n").endswith("@@ -1,3 +1,4 @@\n+first\n 0\n 1\n 2\n…")
