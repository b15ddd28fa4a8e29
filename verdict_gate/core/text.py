"""Small helpers for the sentences that the gate writes.

A sentence holds the user's text only inside `quote()`. That is how the summary knows what to show as literal text,
and how long text is shortened after secrets have been taken out of it rather than before.
"""

import re
from collections.abc import Iterable, Iterator

_BACKTICKS = re.compile(r"`+")
_QUOTED = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_BREAKS = r"\r\n?|[\n\v\f\x85\u2028\u2029]"
_ANSI = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])"


def longest_backtick_run(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)


def quote(text: str) -> str:
    """`text` on one line, between backticks, by the rules of a Markdown code span."""
    text = one_line(text) or " "
    fence = "`" * (longest_backtick_run(text) + 1)
    padding = " " if text.strip(" ") and (text[0] in "` " or text[-1] in "` ") else ""
    return f"{fence}{padding}{text}{padding}{fence}"


def pieces(sentence: str) -> Iterator[tuple[str, bool]]:
    """Undo `quote()`: the sentence's parts in order, each with whether it was quoted."""
    position = 0
    for match in _QUOTED.finditer(sentence):
        inner = match[2]
        padded = inner[0] == inner[-1] == " " and inner.strip(" ")
        yield sentence[position : match.start()], False
        yield inner[1:-1] if padded else inner, True
        position = match.end()
    yield sentence[position:], False


def shell_words(*words: str) -> str:
    """The words as a POSIX shell must be given them to take them as text."""
    from shlex import join

    return join(words)


def split_lines(text: str) -> list[str]:
    return re.split(_BREAKS, text)


def one_line(text: str) -> str:
    return text if text.isprintable() else re.sub(_BREAKS, " ", text)


def last_line(text: str) -> str:
    return split_lines(text.strip())[-1].strip()


def strip_ansi(text: str) -> str:
    return re.sub(_ANSI, "", text) if "\x1b" in text else text


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(items: Iterable[str], most: int = 5) -> str:
    """The first few distinct items, and how many were left out."""
    distinct = list(dict.fromkeys(items))
    rest = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A "did you mean" clause for a misspelt word, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word.lower(), list(choices), n=1)
    return f"; did you mean {quote(close[0])}?" if close else ""
