"""Escaping the user's text so that it stays text, with one function for each destination."""

import json
import re

from verdict_gate.core.text import longest_backtick_run, one_line, quote, split_lines, split_quoted

# These are control characters, halves of surrogate pairs, what XML forbids, and marks that reverse the reading order.
_UNPRINTABLE = "[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff\u202a-\u202e\u2066-\u2069]"
_MATCHED_PLACE = (
    r"[(:](?=\d{1,9}(?:[,:]\d{1,9}){0,3}(?:\)?:| -) {1,9}(?:fatal |error|warning|info|note|[A-Z]+\d))"
    r"|\.go:(?=[\d ])|:(?= line \d{1,9}, col )"
)
_PLAIN_NAME = r"(?ai)(?!(?:true|false|null|yes|no|on|off|y|n|\.inf|\.nan)$)\.?[a-z_][\w./*?-]*"
# It has a space, and so is never a branch's name, which stands between brackets.
_PLAIN_EXPRESSION = r"(?a)(?=.* )[A-Za-z$][\w .,'=!&|()\[\]{}$/*-]*[\w')\]}]"
_MARKDOWN_ESCAPES = {ord(mark): f"\\{mark}" for mark in "\\`*_[]<>&~$#"}


def log_line(text: str) -> str:
    """Escape text for a log line that begins with the gate's own words."""
    return _without_old_commands(_printable(one_line(text)))


def log_block(text: str, margin: str) -> str:
    """Escape several lines for the log. The runner obeys `::command::` after spaces, but not after a visible margin."""
    return "".join(f"{margin}{log_line(line)}\n" for line in split_lines(text.rstrip("\r\n")))


def hidden_from_problem_matchers(text: str) -> str:
    """Put an invisible word joiner into each `FILE:LINE` that a problem matcher could take for a real error.

    Setup actions register matchers for the whole job, and neither a margin nor `stop-commands` holds them off.
    """
    return re.sub(_MATCHED_PLACE, "\\g<0>\u2060", text)


def command_message(text: str) -> str:
    """Escape the message of a workflow command."""
    return _without_old_commands(_printable(text)).replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def command_property(text: str) -> str:
    """Escape the value of a workflow command's property, such as `file`."""
    return command_message(text).replace(":", "%3A").replace(",", "%2C")


def markdown_code(text: str) -> str:
    """Put text in a code span. Nothing else stops links, mentions and emoji as well as markup."""
    return quote(_printable(one_line(text)))


def markdown_message(message: str) -> str:
    """Escape one of the gate's messages, in which the user's text is quoted."""
    return "".join(
        markdown_code(text) if quoted else _printable(text).translate(_MARKDOWN_ESCAPES)
        for text, quoted in split_quoted(one_line(message))
    )


def markdown_row(*cells: str) -> str:
    """Join cells into a table's row. Pipes are escaped, as one would end a cell even inside a code span."""
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def markdown_block(text: str, language: str = "text") -> str:
    fence = "`" * max(3, longest_backtick_run(text) + 1)
    body = _printable("\n".join(split_lines(text)))
    return f"{fence}{language}\n{body}\n{fence}\n\n"


def markup(text: str) -> str:
    """Escape text for HTML and XML, as content or as an attribute's value."""
    return re.sub(r'[&<>"\t\r\n]', lambda found: f"&#{ord(found[0])};", _printable(text))


def yaml_string(text: str) -> str:
    """Write a value for a workflow. It has quotes only if it needs them, since formatters disagree on which kind."""
    if re.fullmatch(_PLAIN_NAME, text) or re.fullmatch(_PLAIN_EXPRESSION, text):
        return text
    # A JSON string is one in YAML too, unless it spells a character as a surrogate pair.
    return "".join(one if one.isprintable() else f"\\U{ord(one):08x}" for one in json.dumps(text, ensure_ascii=False))


def _printable(text: str) -> str:
    return re.sub(_UNPRINTABLE, "\ufffd", text)


def _without_old_commands(text: str) -> str:
    """Break up `##[`, the older form of a workflow command, which the runner obeys anywhere in a line."""
    return text.replace("##[", "##\\[")
