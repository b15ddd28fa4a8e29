"""Reading and applying a unified diff."""

import random

from random_inputs import damaged
from samples import CART, PATCH

from verdict_gate.core import hunks, patch, text_edits


def test_a_hunk_applies_to_a_crlf_file_in_which_it_has_moved():
    (file,) = patch.parse_patch(PATCH.encode())
    moved = b"# moved\r\n" + CART.replace("\n", "\r\n").encode()
    assert hunks.apply_hunks(moved, file.hunks) == b"# moved\r\ndef total(net, tax):\r\n    return net\r\n"


def test_a_damaged_patch_applies_or_gives_a_clear_error():
    rng, outcomes = random.Random(7), set()
    for _ in range(2000):
        try:
            for file in patch.parse_patch(damaged(rng, b"--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n")):
                outcomes.add(hunks.apply_hunks(b"a\nb\n", file.hunks))
        except text_edits.BadEdit:
            outcomes.add("refused")
    assert {b"a\nc\n", "refused"} <= outcomes
