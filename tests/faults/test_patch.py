"""Reading and applying a unified diff."""

import random

import pytest
from random_inputs import damaged
from samples import CART, PATCH

from verdict_gate.faults import patch, text_edits


def test_a_hunk_applies_to_a_crlf_file_in_which_it_has_moved():
    (file,) = patch.parse_patch(PATCH.encode())
    moved = b"# moved\r\n" + CART.replace("\n", "\r\n").encode()
    assert patch.apply_hunks(moved, file.hunks) == b"# moved\r\ndef total(net, tax):\r\n    return net\r\n"


def test_a_damaged_patch_applies_or_gives_a_clear_error():
    rng, outcomes = random.Random(7), set()
    for _ in range(2000):
        try:
            for file in patch.parse_patch(damaged(rng, b"--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n")):
                outcomes.add(patch.apply_hunks(b"a\nb\n", file.hunks))
        except text_edits.BadEdit:
            outcomes.add("refused")
    assert {b"a\nc\n", "refused"} <= outcomes


def applied(text, content):
    (file,) = patch.parse_patch(text.encode())
    return patch.apply_hunks(content, file.hunks)


def test_a_patch_that_was_saved_with_crlf_gives_the_same_result():
    assert applied(PATCH.replace("\n", "\r\n"), CART.encode()) == applied(PATCH, CART.encode())


def test_a_mail_from_format_patch_applies():
    message = "Subject: Drop the tax\n\n- a point\nrename from the old name\nOnly in tests: no tax\n"
    mail = f"From {40 * '1'} Mon\n{message}---\n a | 2 +-\n\n{PATCH}-- \n2.39\n"
    assert applied(mail, CART.encode()) == b"def total(net, tax):\n    return net\n"


def test_a_hunk_that_has_left_the_start_of_the_file_needs_one_place():
    with pytest.raises(text_edits.BadEdit, match="more than one place"):
        applied(PATCH, b"# moved\n" + 2 * CART.encode())


def test_a_line_is_never_joined_to_an_unfinished_one():
    with pytest.raises(text_edits.BadEdit, match="does not end where"):
        applied("--- a/x\n+++ b/x\n@@ -1,0 +2 @@\n+b\n", b"a")
