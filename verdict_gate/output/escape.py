"""Users' text stays text: one function for each destination."""

import re

from verdict_gate.core.text import longest_backtick_run, one_line, pieces, quote, split_lines

# Control characters, halves of surrogate pairs, what XML forbids, and marks that reverse the reading order.
_UNPRINTABLE = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
_MARKDOWN_ESCAPES = {ord(mark): f"\\{mark}" for mark in "\\`*_[]<>&~$#"}


def printable(text: str) -> str:
    return text if text.isprintable() else re.sub(_UNPRINTABLE, "\ufffd", text)


def log_line(text: str) -> str:
    """For a line that already begins with something of ours. The runner obeys `##[` anywhere in a line."""
    return printable(one_line(text)).replace("##[", "##\\[")


def log_block(text: str, margin: str) -> str:
    """Indenting would not disarm `::command::`; a visible margin does."""
    return "".join(f"{margin}{log_line(line)}\n" for line in split_lines(text.rstrip("\r\n")))


def command_message(text: str) -> str:
    return printable(text).replace("##[", "##\\[").replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def command_property(text: str) -> str:
    return command_message(text).replace(":", "%3A").replace(",", "%2C")


def markdown_code(text: str) -> str:
    """Only a code span stops links, mentions and emoji as well as markup."""
    return quote(printable(one_line(text)))


def markdown_sentence(sentence: str) -> str:
    """One of our sentences, in which the user's text is quoted."""
    return "".join(
        markdown_code(part) if quoted else printable(part).translate(_MARKDOWN_ESCAPES)
        for part, quoted in pieces(one_line(sentence))
    )


def markdown_row(*cells: str) -> str:
    """A bare pipe ends a cell even inside a code span."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def markdown_block(text: str, language: str = "text") -> str:
    fence = "`" * max(3, longest_backtick_run(text) + 1)
    body = printable("\n".join(split_lines(text)))
    return f"{fence}{language}\n{body}\n{fence}\n\n"


def markup(text: str) -> str:
    """For HTML and XML, as content or as an attribute's value."""
    return re.sub(r'[&<>"\t\r\n]', lambda found: f"&#{ord(found[0])};", printable(text))
