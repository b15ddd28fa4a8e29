"""The values of YAML's scalars: their types, escapes and folded lines, and how the runner spells them."""

import math
import re
import sys

Scalar = str | int | float | bool | None

_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_ESCAPES = dict(zip('0abt\tnvfre "/\\N_LP', '\0\a\b\t\t\n\v\f\r\x1b "/\\\x85\xa0\u2028\u2029', strict=True))
_LINE_BREAKS = r"(?<![ \t])[ \t]*+\n[ \t\n]*"
_ESCAPE = r"\\(?:\n[ \t\n]*|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"


def typed(text: str) -> Scalar:
    """Give a plain scalar its type. So `on` and `yes` stay text, and `3.10` is the number 3.1."""
    if text in _WORDS:
        return _WORDS[text]
    if re.fullmatch(r"[-+]?[0-9]{1,18}", text):
        return int(text)
    if re.fullmatch(r"0o[0-7]{1,20}|0x[0-9a-fA-F]{1,16}", text):
        return int(text, 0)
    if re.fullmatch(r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?", text):
        return float(text)
    if re.fullmatch(r"[-+]?\.(?:inf|Inf|INF)", text):
        return float(text.replace(".", ""))
    return text


def as_text(value: Scalar) -> str:
    """Spell a scalar as the runner does wherever it needs text."""
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).lower()
    if isinstance(value, str):
        return value
    return f"{value + 0.0:.15G}".replace("INF", "Infinity").replace("NAN", "NaN")  # The sum turns -0 into 0.


def fold(breaks: str) -> str:
    """Fold the white space between two lines. One line break is a space, and each further one is kept."""
    return "\n" * (breaks.count("\n") - 1) or " "


def unquoted(source: str) -> str:
    """Return the text of a scalar that stands in quotes. Raise ValueError with an escape that YAML does not have."""
    if source[0] == "'":
        return re.sub(_LINE_BREAKS, lambda found: fold(found[0]), source[1:-1]).replace("''", "'")
    return re.sub(rf"{_ESCAPE}|(?:(?<=\\[ \t])|(?<![ \t]))[ \t]*+\n[ \t\n]*", _unescaped, source[1:-1])


def _unescaped(found: re.Match[str]) -> str:
    piece = found[0]
    if piece[0] != "\\":
        return fold(piece)
    if piece[1] == "\n":
        return "\n" * (piece.count("\n") - 1)
    if piece[1:] in _ESCAPES:
        return _ESCAPES[piece[1:]]
    if len(piece) == 2 or (code := int(piece[2:], 16)) > sys.maxunicode or 0xD800 <= code <= 0xDFFF:
        raise ValueError(piece)
    return chr(code)


def block_text(lines: list[str], header: str) -> str:
    """Join the lines of a `|` or `>` scalar, from which the indentation has been taken."""
    text = "".join(f"{line}\n" for line in lines)
    body = text.rstrip("\n")
    ending = text[len(body) :] if "+" in header else "" if "-" in header or not body else "\n"
    if header[0] == ">":  # The breaks around a line that is indented further are kept.
        body = re.sub(r"(?m)^([^ \t\n].*+)(\n++)(?=[^ \t])", lambda found: found[1] + fold(found[2]), body)
    return body + ending
