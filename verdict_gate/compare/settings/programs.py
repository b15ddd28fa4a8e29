"""Reading the plain literals of a configuration that is a program in JavaScript or TypeScript. It is never run."""

import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from verdict_gate.core import limits

_TOKEN = r"""(?x) //.* | /\*[\s\S]*?(?:\*/|\Z) | "(?>(?:[^"\\\n]++|\\[\s\S])*)" | '(?>(?:[^'\\\n]++|\\[\s\S])*)'
    | `(?>(?:[^`\\]++|\\[\s\S])*)` | (?<=[(\[=,:])[ ]?/(?![/*])(?>(?:[^/\\\n]++|\\.)+)/\w* | \.\.\. | => | -?\d[\d.]*
    | [\w$]++(?>(?:\.[\w$]++)*) | \S"""
_IMPORT = r"""(?x) \bimport\s+([\w$\s{},*]{1,500}?)\s*from\s*['"](.+?)['"]
    | \b(?:const|let|var)\s+([\w$\s{},:]{1,500}?)\s*=\s*require\(\s*['"](.+?)['"]"""
_CONSTANTS = {"true": True, "false": False, "null": None, "undefined": None}
_CLOSERS = {"{": "}", "[": "]", "(": ")"}
_DECLARATIONS = ("const", "let", "var")
# A statement needs no semicolon, so these end the one before them too.
_ENDS = (",", ";", *_CLOSERS.values(), *_DECLARATIONS, "export", "module.exports", "return", "import", "")
_NO_MEANING = ("default", "=", "=>", "async", "await", "function")
SPREAD = "..."


class Computed(NamedTuple):
    """A value that only a run would show."""

    source: str  # What it comes from, such as an imported name. It is empty for a call with only literals.
    inner: list[Any]  # The objects and arrays that are written inside it.


class Program(dict[str, Any]):
    """As a table, it has the keys of all its outermost objects, each with a list of values."""

    def __init__(self, values: list[Any], constants: Mapping[str, Any], rest: Counter[str], size: int) -> None:
        self.outermost, self.constants = values, constants
        self.size = size  # Its tokens, with those of each constant counted wherever it is used.
        self.rest = rest  # Its words that are in no plain literal.
        for table in _tables_in(values):
            for key, value in table.items():
                self.setdefault(key, []).append(value)


# It takes a module's name, and reads that file. Its result is None if the repository has none.
Importer = Callable[[str], Any]


def read_program(text: str, importer: Importer) -> Program:
    """Raise ValueError if its brackets don't match, or if it grows too large."""
    parser = _Parser(text, importer)
    return Program(parser.statements(""), parser.constants, parser.rest, parser.size)


def _tables_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
    elif isinstance(value, Computed | list):
        for inner in value.inner if isinstance(value, Computed) else value:
            yield from _tables_in(inner)


class _Parser:
    def __init__(self, text: str, importer: Importer) -> None:
        self._importer = importer
        self._imports: dict[str, tuple[str, str]] = {}  # By its name here, a value's module and its name there.
        for names, module, other_names, other_module in re.findall(_IMPORT, text):
            self._imports |= {own: (module or other_module, theirs) for own, theirs in _bindings(names or other_names)}
        self._tokens = deque(one.strip() for one in re.findall(_TOKEN, text) if not one.startswith(("//", "/*")))
        self.constants: dict[str, Any] = {}
        self.size = 0
        self._sizes: dict[str, int] = {}
        self._is_importing = False
        self._used: Counter[str] = Counter()
        self.rest: Counter[str] = Counter()

    def statements(self, closer: str) -> list[Any]:
        """A constant that is used stands where it is used."""
        values = []
        while (token := self._peek()) != closer:
            if token in ("", *_CLOSERS.values()):
                raise ValueError("Its brackets don't match")
            if token in _DECLARATIONS and self._peek(2) in ("=", ":") and self._peek(1) not in self._imports:
                name = [self._take(), self._take()][-1]
                while self._take() not in ("=", ""):
                    pass
                start, self.constants[name] = self.size, self._value()
                self._sizes[name] = self.size - start
                values.append((name, self.constants[name]))
            elif token in _ENDS:
                self._is_importing = self._take() in ("import", *_DECLARATIONS)
            else:
                values.append(("", self._value()))
                self._is_importing = self._is_importing and self._peek() == ","
        self._take()
        return [value for name, value in values if not self._used[name]]

    def _value(self) -> Any:
        words: list[str] = []
        inner: list[Any] = []
        while (token := self._peek()) not in _ENDS:
            self._take()
            if token in ("as", "satisfies"):  # A type follows.
                self._take()
            elif token == "{" and (
                words[-1:] == ["=>"] or "function" in words or self._peek() in ("return", *_DECLARATIONS)
            ):
                inner += self.statements("}")
            elif token == "{":
                inner.append(self._object())
            elif token == "[":
                inner.append(self._items("]"))
            elif token == "(":
                arguments = self._items(")")
                if len(arguments) == 1 and _is_a_list_of_texts(arguments[0]) and words:
                    arguments = [{words[-1]: arguments[0]}]
                inner += arguments or [[]]
            elif not self._is_importing and not _is_plain(known := self._named(token)):
                inner.append(known)
            else:
                words.append(token)
        return self._meaning([word for word in words if word not in _NO_MEANING], inner)

    def _named(self, token: str) -> Any:
        """Look up a constant or an imported value, and then its fields. The result is None if there is none."""
        name, *fields = token.split(".")
        value = self.constants.get(name)
        if name in self._imports:
            module, theirs = self._imports[name]
            value, fields = self._importer(module), [theirs, *fields] if theirs else fields
        self.size += value.size if isinstance(value, Program) else self._sizes.get(name, 0)
        if self.size > limits.PROGRAM_TOKENS:
            raise ValueError("With its constants written out, it is too large")
        if isinstance(value, Program):
            self.rest += value.rest if name not in self._used else Counter()
            if fields and fields[0] in value.constants:
                value = value.constants[fields.pop(0)]
            else:
                values = [one for one in value.outermost if not isinstance(one, Computed) or one.inner]
                value = values[-1] if len(values) == 1 or (values and fields) else values
        for field in fields:
            value = value.get(field) if isinstance(value, dict) else None
        self._used.update([name] if value is not None else ())
        return value if isinstance(value, dict | list | Computed | str | float | int) else None

    def _meaning(self, words: list[str], inner: list[Any]) -> Any:
        if not words and len(inner) == 1:
            return inner[0]
        if len(words) == 1 and not inner:
            named = self._named(words[0])
            if _is_plain(value := _literal(words[0]) if named is None else named):
                return value
        texts = [str(literal) if _is_plain(literal := _literal(word)) else word for word in words]
        self.rest.update([*texts, *(str(one) for one in inner if _is_plain(one))])
        is_a_call = len(words) == 1 and any(not _is_plain(one) and one != [] for one in inner)
        is_an_import = "from" in words or words[:1] == ["require"]
        return Computed(
            "" if is_a_call or is_an_import else " ".join(texts),
            [] if is_an_import else [one for one in inner if not _is_plain(one)],
        )

    def _object(self) -> dict[str, Any]:
        table: dict[str, Any] = {}
        while not self._ends_with("}"):
            if self._peek(1) == ":" and self._peek() not in _CLOSERS:
                key, _ = self._take(), self._take()
                table[literal if isinstance(literal := _literal(key), str) else key] = self._value()
            elif self._peek(1) in (",", "}"):
                key = self._peek()
                table[key] = self._item()
            elif isinstance(value := self._item(), dict):
                table |= value
            else:
                table[SPREAD] = [*table.get(SPREAD, ()), value]
        return table

    def _items(self, closer: str) -> list[Any]:
        items = []
        while not self._ends_with(closer):
            is_spread = self._peek() == SPREAD
            value = self._item()
            items += value if is_spread and isinstance(value, list) else [value]
        return items

    def _item(self) -> Any:
        if self._peek() == SPREAD or self._peek() in _ENDS:
            self._take()
        return self._value()

    def _ends_with(self, closer: str) -> bool:
        while self._peek() in (",", ";"):
            self._take()
        if self._peek() not in ("", *_CLOSERS.values()):
            return False
        if self._take() != closer:
            raise ValueError("Its brackets don't match")
        return True

    def _peek(self, ahead: int = 0) -> str:
        return self._tokens[ahead] if ahead < len(self._tokens) else ""

    def _take(self) -> str:
        self.size += 1
        return self._tokens.popleft() if self._tokens else ""


def _bindings(names: str) -> Iterator[tuple[str, str]]:
    """Yield each name that an import binds, with that in its module. For the module itself, that is empty."""
    outside, _, inside = names.partition("{")
    yield from ((name, "") for name in re.findall(r"[\w$]+", outside)[-1:])
    for theirs, own in re.findall(r"([\w$]+)(?:(?:\s+as\s+|\s*:\s*)([\w$]+))?", inside):
        yield own or theirs, theirs


def _literal(token: str) -> Any:
    if len(token) > 1 and token[0] in "'\"`" and not (token[0] == "`" and "${" in token):
        return re.sub(r"(?s)\\(.)", r"\1", token[1:-1])
    if re.fullmatch(r"-?\d+(?:\.\d*)?", token):
        return float(token)
    return _CONSTANTS.get(token, Computed(token, []))


def _is_plain(value: Any) -> bool:
    return not isinstance(value, dict | list | Computed)


def _is_a_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str) for item in value)
