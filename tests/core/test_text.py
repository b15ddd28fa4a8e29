"""Quoting the user's text in a message."""

from random_inputs import random_texts

from verdict_gate.core.text import one_line, quote, split_quoted


def test_any_text_survives_quoting():
    for text in random_texts(1, 3000):
        assert list(split_quoted(f"a {quote(text)} b")) == [("a ", False), (one_line(text), True), (" b", False)]
