"""Reading a program's help: does it list subcommands, and which flag needs a value?"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from verdict_gate.core.text import strip_ansi

# Probing these would print something and exit 0 by design, or their value is optional although help doesn't say so.
_NEVER = r"-[ohV?]|--?(?:json|format|output)|--?(?:colou?r|help|version|print-).*"

_FLAG = r"--?[A-Za-z0-9?][\w-]*"
_TYPES = r"(?:string|str|u?int|float|duration|number|text|value|path|file)(?:s|\d+|Array|Slice)?"
# What may follow a flag that needs a value. A lower-case word alone is taken for prose unless it names a type.
_REQUIRED = (
    r"[ =]<[^>]+>",  # commander, clap, docopt, pip, git, typer
    r"[ =]\{[^}]+\}",  # argparse choices
    r"[ =][A-Z][A-Z0-9_-]*(?![a-z])",  # argparse, optparse, click, fire, GNU
    rf" {_TYPES}(?:$|,)",  # cobra, Go's flag
    r"=(?:\.\.\.|[a-z])",  # node, GNU
)
_OPTIONAL = (
    r"[ =]?\[",  # --x[=V], --x [V], -j [N]
    r" \w+\[=",  # cobra
    r"[ =](?:<bool(?:ean)?>|BOOL)",  # typer
    r" / ",  # click's --x / --no-x
    r"\.\.\.",  # clap's counter
)
_COMMANDS_HEADING = r"(?i)(?:[\w-]+ ){0,3}(?:sub-?)?commands(?: are)?:?"


class _Option(NamedTuple):
    flag: str
    after: str  # what the option column shows after the flag


def looks_like_help(text: str) -> bool:
    lines = _lines(text)
    return any(re.match(r"(?i)\s*(?:usage|synopsis)\b", line) for line in lines) or any(_option_rows(lines))


def lists_subcommands(text: str) -> bool:
    lines = _lines(text)
    usage = _usage(lines)
    filled = [line for line in lines if line.strip()]
    # A heading that ends in "commands", with an entry below it.
    if any(
        re.fullmatch(_COMMANDS_HEADING, line.strip()) and re.match(r"\s*[\w{<]", below)
        for line, below in pairwise(filled)
    ):
        return True
    # argparse: {a,b} followed by "..." in the usage, and alone as a positional.
    alone = {line.split()[0] for line in filled}
    if any(choices in alone for choices in re.findall(r"(\{[^{}\s]+\}) \.\.\.", " ".join(" ".join(usage).split()))):
        return True
    # git: <command> in the usage, and rows of names with descriptions.
    rows = sum(bool(re.match(r" +[a-z][\w-]* {2,}\S", line)) for line in lines)
    if rows >= 2 and re.search(r"(?i)<(?:sub)?command>", " ".join(usage)):
        return True
    # docopt: usage lines that go on from the same program with different words.
    starts = {
        match.groups() for line in usage if (match := re.match(r"\s*(?:or:\s*)?(\S+) ([a-z][\w-]*)(?: |$)", line))
    }
    return len(starts) > len({program for program, _ in starts})


def value_flag(text: str) -> str:
    """A flag that needs a value and is harmless without one: long before short, then one shown with a <placeholder>."""
    lines = _lines(text)
    in_usage = re.findall(rf"\[({_FLAG})([^\]|]*)", " ".join(_usage(lines)))
    groups = [*_option_rows(lines), *([_Option(*found)] for found in in_usage)]
    optional = {option.flag for group in groups if _is_optional(group) for option in group}
    candidates = [
        (not option.flag.startswith("--"), "<" not in group[-1].after, option.flag)
        for group in groups
        if any(re.match(shape, group[-1].after) for shape in _REQUIRED)
        and not any(re.fullmatch(_NEVER, option.flag) or option.flag in optional for option in group)
        for option in group
        if option.after or option.flag.startswith("--")  # find lists unrelated flags on one row
    ]
    return min(candidates, key=lambda candidate: candidate[:2])[2] if candidates else ""


def _is_optional(group: list[_Option]) -> bool:
    bare = {option.flag for option in group if not option.after}
    listed_bare_too = any(option.after and option.flag in bare for option in group)
    return listed_bare_too or any(re.match(shape, option.after) for option in group for shape in _OPTIONAL)


def _lines(text: str) -> list[str]:
    """Without colour and without the boxes that rich draws; a box's title becomes a heading."""
    lines = []
    for line in strip_ansi(text).expandtabs().splitlines():
        if re.match(r"[╭╰┌└+][─-]", line):
            line = line.strip("╭╮╰╯┌┐└┘─+- ")
        elif line.startswith(("│", "| ")):
            line = " " + line.rstrip().strip("│|").lstrip("* ")
        lines.append(line.rstrip())
    return lines


def _usage(lines: list[str]) -> list[str]:
    """The usage block, without its label."""
    for index, line in enumerate(lines):
        if label := re.match(r"(?i)\s*usage:", line):
            return [line[label.end() :], *takewhile(lambda below: below.startswith(" "), lines[index + 1 :])]
    return []


def _option_rows(lines: list[str]) -> Iterator[list[_Option]]:
    """The spellings of each option. Only the option column counts: a description may mention any flag."""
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
        # yargs puts the type last. Text is the better probe, so it ranks with a <placeholder>.
        if kind := re.search(r"\[(string|number)\](?: \[[^\]]*\])*$", line):
            own.append("<string>" if kind[1] == "string" else "number")
        shown = " ".join(own)
        parts = re.split(rf"(?:^|,? |,)({_FLAG})", shown)
        yield [_Option(flag, after) for flag, after in zip(parts[1::2], parts[2::2], strict=True)]
