"""Globs, for the ids in a report and for paths."""

import re
from fnmatch import fnmatchcase
from functools import cache


def has_wildcard(glob: str) -> bool:
    return "*" in glob or "?" in glob


def glob_matches(glob: str, text: str) -> bool:
    """Match `text` against a glob in which only `*` and `?` are special, so that `test_total[1]` matches itself."""
    return fnmatchcase(text, glob.replace("[", "[[]")) if has_wildcard(glob) else text == glob


def path_glob(glob: str) -> re.Pattern[str]:
    """Compile a glob for whole paths. `*` and `?` stop at `/`, and `**` stands for any number of folders."""
    return re.compile(_as_regex(glob), re.DOTALL)


@cache
def any_path_glob(globs: tuple[str, ...]) -> re.Pattern[str]:
    """Compile one pattern for the paths that match any of the globs. Here `{js,ts}` stands for each of its parts."""
    return re.compile("|".join(_as_regex(glob, choices=True) for glob in globs), re.DOTALL)


def _as_regex(glob: str, *, choices: bool = False) -> str:
    meanings = {"**/": "(?:[^/]+/)*", "**": ".+", "*": "[^/]*", "?": "[^/]"}

    def meaning(piece: str) -> str:
        if piece.startswith("{") and len(piece) > 1:
            return f"(?:{'|'.join(map(_as_regex, piece[1:-1].split(',')))})"
        return meanings.get(piece) or re.escape(piece)

    choice = r"\{[^{},]*,[^{}]*\}|" if choices else ""
    return "".join(map(meaning, re.findall(rf"(?s){choice}(?<![^/])\*\*(?:/|$)|.", glob)))
