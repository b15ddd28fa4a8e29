"""Parsing a justfile, with its imports and modules. It refuses each statement that it does not know."""

import posixpath
import re
import textwrap
from collections.abc import Iterator
from typing import Any, NamedTuple

from verdict_gate.follow.files import Files, is_outside

# A string or a command in backticks. One that is never closed runs to the end of the text.
STRING = (
    r"""'''.*?(?:'''|\Z)|```.*?(?:```|\Z)|"{3}(?:\\.|.)*?(?:"{3}|\Z)"""  # In three quotes,
    r"""|'[^']*'?|`[^`]*`?|"(?:\\.|[^"\\])*"?"""  # or in one.
)
_SPACE = r"(?>(?:[ \t]|\\\n|#[^\n]*)*)"
_NAME_OR_CALL = r"\w[\w-]*(?:::[\w-]+)*\(?"
_TOKEN = re.compile(rf"(?s){_SPACE}(f?(?:{STRING})|{_NAME_OR_CALL}|:=|&&|.)")
_OPENING_BRACKET = r"[\w:-]*\(|[\[{]"
_BODY = re.compile(r"(?:\n|[ \t].*\n)*")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}

SYSTEMS = {"linux", "macos", "unix", "windows", "freebsd", "netbsd", "openbsd"}
HARMLESS_ATTRIBUTES = {"private", "doc", "group", "metadata", "no-exit-message", "no-quiet", "extension", "parallel"}
_KNOWN_SETTINGS = (
    r"dotenv-(?!command).*|export|fallback|ignore-comments|lazy|minimum-version|no-exit-message|positional-arguments"
    r"|quiet|script-interpreter|shell|tempdir|unstable|windows-.*|working-directory"
)
_MOST_FILES = 50
_MOST_OPEN_BRACKETS = 19

# What stands in brackets is a list of its own, which begins with `(`, `[`, `{` or a call such as `env(`.
Tokens = list[Any]


class NotUnderstood(Exception):
    """Something may run that the reader can't see."""


class Parameter(NamedTuple):
    signs: str  # Before its name, `$` exports it, `+` takes one word or more, and `*` takes any number.
    name: str
    default: Tokens

    @property
    def takes_the_rest(self) -> bool:
        return "*" in self.signs or "+" in self.signs


class Recipe(NamedTuple):
    parameters: list[Parameter]
    dependencies: Tokens  # Those behind a `&&` run after the body.
    attributes: dict[str, Tokens]
    body: str

    @property
    def is_for_some_systems(self) -> bool:
        return not SYSTEMS.isdisjoint(self.attributes)


class Module:
    """A justfile with all that it imports."""

    def __init__(self, path: str, files: Files, read: list[tuple["Module", str]]) -> None:
        """`read` gathers the files of all modules, so that a circle of them ends."""
        self.folder = posixpath.dirname(path) or "."
        self.recipes: dict[str, list[Recipe]] = {}  # A name may have one for each system.
        self.variables: dict[str, Tokens] = {}
        self.settings: dict[str, Tokens] = {}
        self.aliases: dict[str, str] = {}
        self.submodules: dict[str, Module] = {}
        self.exported: list[str] = []
        self._files, self._read = files, read
        self._own_recipes = self._parse(path)

    @property
    def default_recipe(self) -> str:
        """It is empty if there is none, or if it depends on the system."""
        marked = [name for name, recipes in self.recipes.items() if any("default" in one.attributes for one in recipes)]
        names = marked or self._own_recipes
        return names[0] if names and not self.recipes[names[0]][0].is_for_some_systems else ""

    def _parse(self, path: str) -> list[str]:
        """Return the names of this file's own recipes."""
        self._read.append((self, path))
        if len(self._read) > _MOST_FILES or not self._files.text(path):
            raise NotUnderstood
        names, attributes = [], dict[str, Tokens]()
        for tokens, body in statements(self._files.text(path)):
            match tokens[1:] if tokens[0] == "@" else tokens:
                case [["[", *items]]:
                    attributes |= _attributes(items)
                    continue
                case [str(name), *rest] if ":" in rest and (name not in self.recipes or SYSTEMS & attributes.keys()):
                    colon = rest.index(":")
                    recipe = Recipe(_parameters(rest[:colon]), rest[colon + 1 :], attributes, body)
                    self.recipes.setdefault(name, []).append(recipe)
                    names.append(name)
                case _ if attributes.keys() <= HARMLESS_ATTRIBUTES:
                    self._declare(tokens, posixpath.dirname(path))
                case _:
                    raise NotUnderstood
            attributes = {}
        return names

    def _declare(self, tokens: Tokens, folder: str) -> None:
        """Take in a statement that is no recipe."""
        is_optional = tokens[1:2] == ["?"]
        match [tokens[0], *tokens[2:]] if is_optional else tokens:
            case [str(name), ":=", *value] | ["export", str(name), ":=", *value]:
                self.variables[name] = value
                if tokens[0] == "export":
                    self.exported.append(name)
            case ["alias", str(name), ":=", str(target)]:
                self.aliases[name] = target
            case ["set", str(name), *assignment] if re.fullmatch(_KNOWN_SETTINGS, name):
                if (value := assignment[1:]) != ["false"]:
                    self.settings[name] = value
            case ["import", given]:
                path = _path_in_the_repository(folder, literal(given))
                if (self, path) not in self._read and (self._files.has(path) or not is_optional):
                    self._parse(path)
            case ["mod", str(name), *given]:
                place = _path_in_the_repository(folder, literal(given[0]) if given else name)
                paths = [place if given else f"{place}.just", f"{place}/mod.just", justfile_in(place, self._files)]
                path = next(filter(self._files.text, paths), "")
                if path or not is_optional:
                    self.submodules[name] = Module(path, self._files, self._read)
            case _:
                raise NotUnderstood


def justfile_in(folder: str, files: Files) -> str:
    names = (name for name in files.names_in(folder) if name.lower() in ("justfile", ".justfile"))
    return next((posixpath.normpath(posixpath.join(folder, name)) for name in names), "")


def statements(text: str) -> Iterator[tuple[Tokens, str]]:
    """Yield the tokens of each statement, and the body if it is a recipe."""
    text, position = f"{text}\n", 0
    statement: Tokens = []
    open_brackets: list[Tokens] = []
    while found := _TOKEN.match(text, position):
        token, position = found[1], found.end()
        innermost = open_brackets[-1] if open_brackets else statement
        if re.fullmatch(_OPENING_BRACKET, token) and len(open_brackets) < _MOST_OPEN_BRACKETS:
            open_brackets.append([token])
            innermost.append(open_brackets[-1])
        elif token in (")", "]", "}") and open_brackets:
            open_brackets.pop()
        elif token != "\n":
            innermost.append(token)
        elif statement and not open_brackets:
            body = ""
            if ":" in statement and (indented := _BODY.match(text, position)):
                body, position = textwrap.dedent(indented[0]).strip("\n"), indented.end()
            yield statement, body
            statement = []
    if statement:
        raise NotUnderstood


def literal(token: Any) -> str:
    """Give the text of a string, or of a command in backticks."""
    if not isinstance(token, str) or token[:1] not in ("'", '"', "`"):
        raise NotUnderstood
    quote = token[0]
    text = textwrap.dedent(token[3:-3]).strip("\n") if token.startswith(quote * 3) else token[1:-1]
    return re.sub(r"(?s)\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), text) if quote == '"' else text


def _path_in_the_repository(folder: str, given: str) -> str:
    path = posixpath.normpath(posixpath.join(folder, given))
    if given.startswith("~") or is_outside(path):
        raise NotUnderstood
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


def _parameters(tokens: Tokens) -> list[Parameter]:
    parameters, signs, remaining = list[Parameter](), "", iter(tokens)
    for token in remaining:
        if token in ("*", "+", "$"):
            signs += token
        elif token == "=" and parameters:
            parameters[-1].default.append(next(remaining, ""))
        elif isinstance(token, str) and re.fullmatch(r"[\w-]+", token):
            parameters.append(Parameter(signs, token, []))
            signs = ""
        else:
            raise NotUnderstood
    return parameters
