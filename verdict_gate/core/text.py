"""Small helpers for text, and for the sentences that the gate writes.

A sentence holds the user's text only inside `quote()`. That tells the summary what to show as literal text, and it
lets the gate shorten long text after the secrets in it have been masked.
"""

import codecs
import re
from collections.abc import Collection, Iterable, Iterator
from difflib import SequenceMatcher, get_close_matches

_BACKTICKS = r"`+"
_QUOTED = r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)"
_LINE_BREAK = r"\r\n?|[\n\v\f\x85\u2028\u2029]"
_TERMINAL_CODE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])"
_COMPARED_CHARS = 200


def is_utf16(data: bytes) -> bool:
    """Whether `data` begins with UTF-16's byte order mark, as a file that PowerShell redirected does."""
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def longest_backtick_run(text: str) -> int:
    return max(map(len, re.findall(_BACKTICKS, text)), default=0)


def quote(text: str) -> str:
    """Put `text` on one line between backticks, by the rules of a Markdown code span."""
    text = one_line(text) or " "
    fence = "`" * (longest_backtick_run(text) + 1)
    padding = " " if text.strip(" ") and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def split_quoted(sentence: str) -> Iterator[tuple[str, bool]]:
    """Undo `quote()`: yield each stretch of the sentence, and whether it was quoted."""
    position = 0
    for match in re.finditer(_QUOTED, sentence):
        inner = match[2]
        padded = inner[0] == inner[-1] == " " and inner.strip(" ")
        yield sentence[position : match.start()], False
        yield inner[1:-1] if padded else inner, True
        position = match.end()
    yield sentence[position:], False


def sentences(*texts: str) -> str:
    """Join sentences into one message, leaving out the empty ones."""
    return " ".join(text for text in texts if text)


def split_lines(text: str) -> list[str]:
    return re.split(_LINE_BREAK, text)


def one_line(text: str) -> str:
    return re.sub(_LINE_BREAK, " ", text)


def last_line(text: str) -> str:
    return split_lines(text.strip())[-1].strip()


def strip_ansi(text: str) -> str:
    return re.sub(_TERMINAL_CODE, "", text)


def plain_text(output: str) -> str:
    """Remove the colour from a tool's output, and end each line with LF."""
    return strip_ansi(output).replace("\r\n", "\n").replace("\r", "\n")


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def first_few(items: Iterable[str], most: int = 5) -> str:
    """List the first few distinct items, and say how many were left out."""
    distinct = list(dict.fromkeys(items))
    rest = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def likeness(one: str, other: str) -> float:
    """It is 1 for texts that begin alike, letter case aside, and 0 for those that share nothing."""
    return SequenceMatcher(None, one[:_COMPARED_CHARS].lower(), other[:_COMPARED_CHARS].lower(), autojunk=False).ratio()


def suggestion(word: str, choices: Iterable[str]) -> str:
    """Ask "Did you mean ...?" if one of the choices is close to `word`. Otherwise the result is empty."""
    close = get_close_matches(word.lower(), list(choices), n=1)
    return f"Did you mean {quote(close[0])}?" if close else ""


def suggestion_or_list(word: str, choices: Collection[str]) -> str:
    """Suggest the choice that is close to `word`, or list them all if none is."""
    return suggestion(word, choices) or f"Use one of {', '.join(map(quote, choices))}."
