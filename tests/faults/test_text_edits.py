"""Text that was typed with LF matches a CRLF file, and the file's other bytes are kept."""

from verdict_gate.faults import text_edits

CONTENT = b"\xef\xbb\xbfa\r\nb\r\ncaf\xe9\nc"


def test_a_replacement_takes_the_files_line_ends():
    assert text_edits.replace(CONTENT, b"a\nb", b"x\ny") == b"\xef\xbb\xbfx\r\ny\r\ncaf\xe9\nc"


def test_a_replacement_never_splits_cr_from_lf():
    assert text_edits.replace(CONTENT, b"\nb", b"") == b"\xef\xbb\xbfa\r\ncaf\xe9\nc"


def test_appended_text_begins_on_a_new_line():
    assert text_edits.append(CONTENT, b"d\n") == CONTENT + b"\r\nd\r\n"
