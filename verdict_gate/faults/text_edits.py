"""Replacing and appending text for a plant. Line ends follow the file's, and every other byte is kept."""

import re

from verdict_gate.core.text import plural


class BadEdit(Exception):
    """An edit does not apply. The message is the rest of a sentence that begins with the file's name."""


def replace(content: bytes, old: bytes, new: bytes) -> bytes:
    pattern = rb"\r?\n".join(map(re.escape, re.split(rb"\r?\n", old)))
    # The lookahead counts overlapping matches too, as they are just as ambiguous. No match starts between CR and LF.
    found = list(re.finditer(rb"(?!(?<=\r)\n)(?=(" + pattern + rb"))", content))
    if not found:
        raise BadEdit("does not contain the text to replace. Update the plant to the file as it is now.")
    if len(found) > 1:
        times = plural(len(found), "time")
        raise BadEdit(f"contains the text to replace {times}. Add some of the surrounding text, so that it is unique.")
    start, end = found[0].span(1)
    return content[:start] + with_line_ends_of(new, content[start:], content) + content[end:]


def append(content: bytes, text: bytes) -> bytes:
    """Add `text` on a new line. Joined to an unfinished line, it would be a syntax error and not the intended fault."""
    if text and content and not content.endswith(b"\n") and not text.startswith((b"\n", b"\r\n")):
        text = b"\n" + text
    return content + with_line_ends_of(text, content)


def with_line_ends_of(text: bytes, *models: bytes) -> bytes:
    """Give `text` the first kind of line end that one of the models has."""
    for model in models:
        if line_end := re.search(rb"\r?\n", model):
            return re.sub(rb"\r?\n", line_end[0], text)
    return text
