"""Parsing a justfile, with its imports and modules. It refuses each statement that it does not know."""

import posixpath
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from verdict_gate.follow.files import Files

STRING = r"""'''.*?(?:'''|\Z)|```.*?(?:```|\Z)|"{3}(?:\\.|.)*?(?:"{3}|\Z)|'[^']*'?|`[^`]*`?|"(?:\\.|[^"\\])*"?"""
SYSTEMS = {"linux", "macos", "unix", "windows", "freebsd", "netbsd", "openbsd"}
REMARKS = {"private", "doc", "group", "metadata", "no-exit-message", "no-quiet", "extension", "parallel"}
_TOKEN = re.compile(rf"(?s)(?>(?:[ \t]|\\\n|#[^\n]*)*)(f?(?:{STRING})|\w[\w-]*(?:::[\w-]+)*\(?|:=|&&|.)")
_BODY = re.compile(r"(?:\n|[ \t].*\n)*")
_SETTINGS = (
    r"dotenv-(?!command).*|export|fallback|ignore-comments|lazy|minimum-version|no-exit-message|positional-arguments"
    r"|quiet|script-interpreter|shell|tempdir|unstable|windows-.*|working-directory"
)
_MOST_FILES = 50
_DEEPEST = 20

# What stands in brackets is a list of its own, which begins with `(`, `[`, `{` or a call such as `env(`.
Tokens = list[Any]


class UnreadError(Exception):
    """Something may run that the reader can't see."""


class Recipe(NamedTuple):
    parameters: list[tuple[str, str, Tokens]]  # Each has its signs, such as `*$`, its name and its default.
    needs: Tokens
    attributes: dict[str, Tokens]
    body: str


class Justfile:
    def __init__(self, path: str, files: Files, read: list[tuple["Justfile", str]]) -> None:
        """`read` gathers the files of all modules, so that a circle of them ends."""
        self.folder, self._files, self._read = posixpath.dirname(path) or ".", files, read
        self.recipes: dict[str, list[Recipe]] = {}  # A name may have one for each system.
        self.variables: dict[str, Tokens] = {}
        self.settings: dict[str, Tokens] = {}
        self.aliases: dict[str, str] = {}
        self.modules: dict[str, Justfile] = {}
        self.exported: list[str] = []
        own = self._parse(path)
        marked = [name for name, recipes in self.recipes.items() if any("default" in one.attributes for one in recipes)]
        first = (marked or own or [""])[0]
        self.default = "" if first and SYSTEMS & self.recipes[first][0].attributes.keys() else first

    def _parse(self, path: str) -> list[str]:
        """Return the names of this file's own recipes."""
        self._read.append((self, path))
        if len(self._read) > _MOST_FILES or not self._files.text(path):
            raise UnreadError
        names, attributes = [], dict[str, Tokens]()
        for tokens, body in statements(self._files.text(path)):
            match tokens[tokens[0] == "@" :]:
                case [["[", *items]]:
                    attributes |= _attributes(items)
                    continue
                case [str(name), *rest] if ":" in rest and (name not in self.recipes or SYSTEMS & attributes.keys()):
                    colon = rest.index(":")
                    recipe = Recipe(_parameters(rest[:colon]), rest[colon + 1 :], attributes, body)
                    self.recipes.setdefault(name, []).append(recipe)
                    names.append(name)
                case _ if attributes.keys() <= REMARKS:
                    self._declare(tokens, posixpath.dirname(path))
                case _:
                    raise UnreadError
            attributes = {}
        return names

    def _declare(self, tokens: Tokens, folder: str) -> None:
        is_optional = tokens[1:2] == ["?"]
        match [tokens[0], *tokens[1 + is_optional :]]:
            case [str(name), ":=", *value] | ["export", str(name), ":=", *value]:
                self.variables[name] = value
                self.exported += [name] * (tokens[0] == "export")
            case ["alias", str(name), ":=", str(target)]:
                self.aliases[name] = target
            case ["set", str(name), *value] if re.fullmatch(_SETTINGS, name):
                self.settings |= {} if value[1:] == ["false"] else {name: value[1:]}
            case ["import", given]:
                path = _path(folder, literal(given))
                if (self, path) not in self._read and (self._files.has(path) or not is_optional):
                    self._parse(path)
            case ["mod", str(name), *given]:
                place = _path(folder, literal(given[0]) if given else name)
                paths = [place if given else f"{place}.just", f"{place}/mod.just", justfile_in(place, self._files)]
                if (path := next(filter(self._files.text, paths), "")) or not is_optional:
                    self.modules[name] = Justfile(path, self._files, self._read)
            case _:
                raise UnreadError


def justfile_in(folder: str, files: Files) -> str:
    names = (name for name in files.names_in(folder) if name.lower() in ("justfile", ".justfile"))
    return next((posixpath.normpath(posixpath.join(folder, name)) for name in names), "")


def statements(text: str) -> Iterator[tuple[Tokens, str]]:
    """Yield the tokens of each statement, and the body if it is a recipe."""
    text, position, levels = f"{text}\n", 0, list[Tokens]([[]])
    while found := _TOKEN.match(text, position):
        token, position = found[1], found.end()
        if re.fullmatch(r"[\w:-]*\(|[\[{]", token) and len(levels) < _DEEPEST:
            levels.append([token])
            levels[-2].append(levels[-1])
        elif token in (")", "]", "}") and len(levels) > 1:
            levels.pop()
        elif token != "\n":
            levels[-1].append(token)
        elif len(levels) == 1 and levels[0]:
            body = _BODY.match(text, position) if ":" in levels[0] else None
            yield levels[0], textwrap.dedent(body[0]).strip("\n") if body else ""
            levels, position = [[]], body.end() if body else position
    if levels[0]:
        raise UnreadError


def literal(token: Any) -> str:
    """Give the text of a string, or of a command in backticks."""
    if not isinstance(token, str) or token[:1] not in ("'", '"', "`"):
        raise UnreadError
    text = textwrap.dedent(token[3:-3]).strip("\n") if token[:3] == token[0] * 3 else token[1:-1]
    escapes = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
    return re.sub(r"(?s)\\(.)", lambda found: escapes.get(found[1], found[1]), text) if token[0] == '"' else text


def _path(folder: str, given: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, given))
    if given.startswith("~") or path.split("/")[0] in ("", ".."):
        raise UnreadError
    return path


def _attributes(items: Tokens) -> dict[str, Tokens]:
    """An attribute's arguments stand in brackets, or after a colon."""
    attributes, arguments = dict[str, Tokens](), None
    for item in items:
        if item == ",":
            arguments = None
        elif arguments is None:
            name, *arguments = item if isinstance(item, list) else [item]
            attributes[name.removesuffix("(")] = arguments
        elif item != ":":
            arguments.append(item)
    return attributes


def _parameters(tokens: Tokens) -> list[tuple[str, str, Tokens]]:
    parameters, signs, remaining = list[tuple[str, str, Tokens]](), "", iter(tokens)
    for token in remaining:
        if token in ("*", "+", "$"):
            signs += token
        elif token == "=" and parameters:
            parameters[-1][2].append(next(remaining, ""))
        elif isinstance(token, str) and re.fullmatch(r"[\w-]+", token):
            parameters.append((signs, token, []))
            signs = ""
        else:
            raise UnreadError
    return parameters
