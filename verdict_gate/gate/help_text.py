"""Reading a program's help: does it list subcommands, and which flag needs a value?"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from verdict_gate.core.text import strip_ansi

# These flags print something and exit 0 by design, or their value is optional although the help does not say so.
_NEVER_PROBED = r"-[ohV?]|--?(?:json|format|output)|--?(?:colou?r|help|version|print-).*"

_FLAG = r"--?[A-Za-z0-9?][\w-]*"
_TYPES = r"(?:string|str|u?int|float|duration|number|text|value|path|file)(?:s|\d+|Array|Slice)?"
# One of these follows a flag that needs a value. A lower-case word alone is taken for prose, unless it names a type.
_REQUIRED = (
    r"[ =]<[^>]+>",  # commander, clap, docopt, pip, git, typer
    r"[ =]\{[^}]+\}",  # argparse choices
    r"[ =][A-Z][A-Z0-9_-]*(?![a-z])",  # argparse, optparse, click, fire, GNU
    rf" {_TYPES}(?:$|,)",  # cobra, Go's flag
    r"[ =]\[[^\]]*\][A-Z<]",  # GNU's --bytes=[-]NUM, where only the value's beginning is optional
    r"=(?:\.\.\.|[a-z])",  # node, GNU
)
# One of these follows a flag that works without a value.
_OPTIONAL = (
    r"[ =]?\[(?![^\]]*\][A-Z<])",  # --x[=V], --x [V], -j [N]
    r" \w+\[=",  # cobra
    r"[ =](?:<bool(?:ean)?>|BOOL)",  # typer
    r" / ",  # click's --x / --no-x
    r"\.\.\.",  # clap's counter
)
_COMMANDS_HEADING = r"(?i)(?:[\w-]+ ){0,3}(?:sub-?)?commands(?: are)?:?"


class _Option(NamedTuple):
    flag: str
    after: str  # What the option column shows after the flag.


def looks_like_help(text: str) -> bool:
    lines = _lines(text)
    return any(re.match(r"(?i)\s*(?:usage|synopsis)\b", line) for line in lines) or any(_option_rows(lines))


def lists_subcommands(text: str) -> bool:
    lines = _lines(text)
    usage = _usage(lines)
    filled = [line for line in lines if line.strip()]
    # Most programs have a heading that ends in "commands", with an entry below it.
    if any(
        re.fullmatch(_COMMANDS_HEADING, line.strip()) and re.match(r"\s*[\w{<]", below)
        for line, below in pairwise(filled)
    ):
        return True
    # argparse shows "{a,b} ..." in the usage, and the same {a,b} at the start of a later line.
    first_words = {line.split()[0] for line in filled}
    usage_on_one_line = " ".join(" ".join(usage).split())
    if any(choices in first_words for choices in re.findall(r"(\{[^{}\s]+\}) \.\.\.", usage_on_one_line)):
        return True
    # git shows <command> in the usage, and then rows of names with descriptions.
    rows = sum(bool(re.match(r" +[a-z][\w-]* {2,}\S", line)) for line in lines)
    if rows >= 2 and re.search(r"(?i)<(?:sub)?command>", " ".join(usage)):
        return True
    # docopt shows several usage lines, in which different words follow the same program.
    starts = {
        match.groups() for line in usage if (match := re.match(r"\s*(?:or:\s*)?(\S+) ([a-z][\w-]*)(?: |$)", line))
    }
    return len(starts) > len({program for program, _ in starts})


def value_flag(text: str) -> str:
    """Choose a flag that needs a value and is harmless without one. The result is empty if the help shows none.

    A long flag is preferred to a short one, and then one that is shown with a <placeholder>.
    """
    lines = _lines(text)
    in_usage = re.findall(rf"\[({_FLAG})([^\]|]*)", " ".join(_usage(lines)))
    groups = [*_option_rows(lines), *([_Option(*found)] for found in in_usage)]
    optional = {option.flag for group in groups if _is_optional(group) for option in group}
    candidates = [
        (not option.flag.startswith("--"), "<" not in group[-1].after, option.flag)
        for group in groups
        if any(re.match(shape, group[-1].after) for shape in _REQUIRED)
        and not any(re.fullmatch(_NEVER_PROBED, option.flag) or option.flag in optional for option in group)
        for option in group
        if option.after or option.flag.startswith("--")  # The help of find lists unrelated flags on one row.
    ]
    return min(candidates, key=lambda candidate: candidate[:2])[2] if candidates else ""


def _is_optional(group: list[_Option]) -> bool:
    bare = {option.flag for option in group if not option.after}
    listed_bare_too = any(option.after and option.flag in bare for option in group)
    return listed_bare_too or any(re.match(shape, option.after) for option in group for shape in _OPTIONAL)


def _lines(text: str) -> list[str]:
    """Split the help into lines, without colour and without the boxes that rich draws. A box's title is kept."""
    lines = []
    for line in strip_ansi(text).expandtabs().splitlines():
        if re.match(r"[╭╰┌└+][─-]", line):
            line = line.strip("╭╮╰╯┌┐└┘─+- ")
        elif line.startswith(("│", "| ")):
            line = " " + line.rstrip().strip("│|").lstrip("* ")
        lines.append(line.rstrip())
    return lines


def _usage(lines: list[str]) -> list[str]:
    """Return the lines of the usage block, without its label."""
    for index, line in enumerate(lines):
        if label := re.match(r"(?i)\s*usage:", line):
            return [line[label.end() :], *takewhile(lambda below: below.startswith(" "), lines[index + 1 :])]
    return []


def _option_rows(lines: list[str]) -> Iterator[list[_Option]]:
    """Yield the spellings of each option. Only the option column counts, as a description may mention any flag."""
    column = None
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if not re.match(_FLAG, line.lstrip()) or (column is not None and indent > column + 8):
            continue
        column = indent if column is None else min(column, indent)
        cells = re.split(r" {2,}", line.strip())
        # typer gives each spelling, and the type, a column of its own.
        own = [*takewhile(lambda cell: re.match(rf"{_FLAG}|<[^>]+>$", cell), cells)]
        if len(cells) > len(own) + 1 and re.fullmatch(r"[A-Z]{3,}", cells[len(own)]):
            own.append(cells[len(own)])
        # yargs puts the type last. A flag that takes text is the better probe, so it ranks like a <placeholder>.
        if kind := re.search(r"\[(string|number)\](?: \[[^\]]*\])*$", line):
            own.append("<string>" if kind[1] == "string" else "number")
        shown = " ".join(own)
        parts = re.split(rf"(?:^|,? |,)({_FLAG})", shown)
        yield [_Option(flag, after) for flag, after in zip(parts[1::2], parts[2::2], strict=True)]
