"""The patterns by which tools name files. Their dialects differ a little, and these readings are close to each."""

import posixpath
import re
import warnings
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from verdict_gate.follow.files import Files

_ANY_FOLDERS = "(?:.*/)?"
_PIECE = r"(?s)\*\*+/?|[?*+@!]\([^()]*\)|\[[^\]/]+\]|\{[^{}]*,[^{}]*\}|\\.|."
_OWN_FOLDER = r"^(?:<rootDir>|\$\{configDir\}|\$MYPY_CONFIG_FILE_DIR)/?"


class Dialect(Enum):
    PATH = auto()  # A glob that starts at its folder.
    GLOB = auto()  # As in .gitignore, one with no slash is a name in any folder.
    WIDE_GLOB = auto()  # The same, but `*` matches a slash too.
    REGEX = auto()
    MODULE = auto()  # One of Python's. With `.*` after it, its submodules too.
    PACKAGE = auto()  # One with its submodules.


class FilePattern(NamedTuple):
    text: str
    folder: str  # From the root.
    dialect: Dialect

    def matches(self, path: str, files: Files) -> bool:
        if self.dialect not in (Dialect.REGEX, Dialect.MODULE, Dialect.PACKAGE) or _is_a_path(self):
            return bool(_glob(self).fullmatch(path))
        if not lies_below(path, self.folder):
            return False
        inner = path.removeprefix(f"{self.folder}/")
        if self.dialect is Dialect.REGEX:
            # Some tools hold it against the absolute path, and some against the name alone.
            return any(map(_regex(self.text).search, (inner, f"/{inner}", posixpath.basename(inner))))
        starts = (found.end() for found in re.finditer("^|/", path))
        roots = (start for start in starts if not files.has(f"{path[:start]}__init__.py") or not start)
        return any(_module(self).fullmatch(path, start) for start in roots)


def lies_below(path: str, folder: str) -> bool:
    """A folder that is not known may be any."""
    return folder == "." or "$" in folder or path.startswith(f"{folder}/")


def _is_a_path(pattern: FilePattern) -> bool:
    return pattern.dialect is Dialect.PACKAGE and ("/" in pattern.text or pattern.text.startswith("."))


@lru_cache(maxsize=4096)
def _glob(pattern: FilePattern) -> re.Pattern[str]:
    text = re.sub(_OWN_FOLDER, "./", pattern.text).removesuffix("...").rstrip("/")
    is_wide = pattern.dialect is Dialect.WIDE_GLOB and "/" in text
    if "/" not in text and pattern.dialect in (Dialect.GLOB, Dialect.WIDE_GLOB) and text.strip("."):
        text = f"**/{text}"
    elif is_wide and text.startswith("*/"):  # It is meant for an absolute path.
        text = f"*{text}"
    folder = "**" if "$" in pattern.folder else re.sub(r"[\[({*?]", r"\\\g<0>", pattern.folder)
    whole = posixpath.normpath(posixpath.join(folder, text.lstrip("/")))
    if not pattern.text or whole == ".":
        return re.compile("(?s).*" if pattern.text else "(?!)")
    return _compiled(f"(?s){_translated(whole, '.*' if is_wide else '[^/]*')}(?:/.*)?")


def _translated(glob: str, star: str) -> str:
    def translate(piece: str) -> str:
        if piece.startswith("**"):
            return _ANY_FOLDERS if piece.endswith("/") else ".*"
        if len(piece) > 2 and piece[0] == "[":
            return re.sub(r"^\[!", "[^", piece)
        if len(piece) > 2:
            inner = piece[1:-1].split(",") if piece[0] == "{" else piece[2:-1].split("|")
            choices = "|".join(_translated(choice, star) for choice in inner)
            return f"(?!{choices}){star}" if piece[0] == "!" else f"(?:{choices}){piece[0].strip('{@')}"
        return {"*": star, "?": "[^/]"}.get(piece, re.escape(piece[-1]))

    return "".join(map(translate, re.findall(_PIECE, glob)))


@lru_cache(maxsize=1024)
def _regex(text: str) -> re.Pattern[str]:
    return _compiled(re.sub(_OWN_FOLDER, "^", text) or "(?!)")


@lru_cache(maxsize=1024)
def _module(pattern: FilePattern) -> re.Pattern[str]:
    name = re.escape(pattern.text).replace(r"\.\*", "(?:/.+)?").replace(r"\*", ".+").replace(r"\.", "/")
    return re.compile(rf"{name}(?:/{'.+' if pattern.dialect is Dialect.PACKAGE else '__init__'})?\.pyi?")


def _compiled(regex: str) -> re.Pattern[str]:
    """One that Python can't read is taken to match every file, so that an exclusion with it is red."""
    with warnings.catch_warnings(action="ignore"):
        try:
            return re.compile(regex)
        except (re.error, RecursionError, OverflowError):
            return re.compile("(?s).*")
