"""A strict reader for the YAML of workflows. It keeps line numbers, and it refuses whatever it does not know.

No YAML program is on every runner, and the usual ones read YAML 1.1, in which `on` is true.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from verdict_gate.core import limits
from verdict_gate.core.text import quote
from verdict_gate.core.yaml_scalars import as_text, block_text, fold, typed, unquoted


def _plain(stops: str) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Make the patterns for the first line of a plain scalar, and for a further one."""
    mark = rf"(?:[^ \t\n:{stops}]|:(?=[^ \t\n{stops}]))"
    line = rf"(?!#){mark}(?>(?:{mark}|[ \t]++(?!#){mark})*)"
    return re.compile(rf"""(?![,\[\]{{}}&*!|>'"%@`]|[-?][ \t\n{stops}]){line}"""), re.compile(line)


_PLAIN = {False: _plain(""), True: _plain(r",\[\]{}")}  # The key says whether the scalar stands in brackets.
_QUOTED = re.compile(r"""'(?>(?:[^']++|'')*)'|"(?>(?:[^"\\]++|\\.)*)\"""", re.DOTALL)
_COLON = re.compile(r"[ \t]*+:(?=[ \t\n])")
_DASH = re.compile(r"-(?=[ \t\n])")
_MARKER = re.compile(r"(?m)^(?:---|\.\.\.)(?=[ \t\n])")
_BLANK = re.compile(r"(?>(?:[ \t\n]++|(?<![^ \t\n])#.*)*)")
_BREAKS = re.compile(r"[ \t]*+\n[ \t\n]*")
_SPACES = re.compile(r" *")
_ANCHOR = re.compile(r"&([\w.-]++)(?=[ \t\n])")
_ALIAS = re.compile(r"\*([\w.-]++)(?=[ \t\n,\]}])")
_TAG = re.compile(r"!!(str|int|float|bool|null)[ \t]++")
_HEADER = re.compile(r"([|>](?:[+-][1-9]?|[1-9][+-]?)?)(?:[ \t]++(?:#.*)?)?\n")
_TAG_TYPES = {"int": int, "float": float, "bool": bool, "null": type(None)}
# Some parsers end a line at the last three, so a comment could hide a key from this one.
_FORBIDDEN = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ufffe\uffff\u2028\u2029]"
_HAS_A_TAB = "This line is indented with a tab. Indent with spaces."
_ADVICE = {
    "?": "Write the key without `?`.",
    "!": "Remove the tag, or put the text in quotes.",
    "%": "Remove the directive, or put the text in quotes.",
    ":": "Check the indentation, and put text that holds `: ` in quotes.",
    "{": "Put text that holds braces in quotes.",
}


class WorkflowError(Exception):
    """A workflow can't be read. The message is whole sentences."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Table(dict[str, Any]):
    """A mapping that knows the line on which it begins, and that of each key."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}


class _Anchored(NamedTuple):
    value: Any
    nodes: int
    chars: int
    height: int


def read_yaml(text: str, *, is_a_workflow: bool = True) -> Any:
    """Read one document as tables, lists and scalars. Raise WorkflowError for anything that is not understood.

    Any other file may have the merge key, and keys that differ only in their case.
    """
    if len(text) > limits.WORKFLOW_CHARS:
        raise WorkflowError(f"It is longer than GitHub's limit of {limits.WORKFLOW_CHARS:,} characters. Split it.")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))
    if forbidden := re.search(_FORBIDDEN, text):
        line = text.count("\n", 0, forbidden.start()) + 1
        raise WorkflowError(f"It holds the control character U+{ord(forbidden[0]):04X}. Remove that.", line)
    document = _Reader(text if text.endswith("\n") else text + "\n", is_a_workflow).document()
    return document if is_a_workflow or "<<" not in text else _merged(document)


def _merged(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_merged, value))
    if isinstance(value, Table):
        value.update({key: _merged(inner) for key, inner in value.items()})
        others = value.pop("<<", [])
        for other in others if isinstance(others, list) else [others]:
            value.update(
                {key: inner for key, inner in other.items() if key not in value} if isinstance(other, Table) else {}
            )
    return value


class _Reader:
    """In its methods, `parent` is the column of the collection around the node, which must be indented further."""

    def __init__(self, text: str, is_a_workflow: bool) -> None:
        self._text, self._is_a_workflow = text, is_a_workflow
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text[:-1]))]
        self._position = 0
        self._first_in_line = -1  # The position of the latest thing that began a line.
        self._anchors: dict[str, _Anchored] = {}
        self._nodes = self._chars = self._depth = self._deepest = 0

    def document(self) -> Any:
        self._skip()
        if self._text.startswith("---", self._position):
            self._take(_MARKER)
        value = self._block_node(-1)
        if self._text.startswith("...", self._position) and self._take(_MARKER):
            self._skip()
        if self._sees(_MARKER):
            self._refuse("A second document begins here, but a workflow is one. Remove this line.")
        if self._next:
            self._refuse_what_is_next()
        return value

    def _block_node(self, parent: int, *, after_dash: bool = False, after_key: bool = False) -> Any:
        """Read a node, and move on to the first thing in a later line."""
        self._skip()
        if self._is_past(parent, after_key):
            return self._counted(None)
        if anchor := self._take(_ANCHOR):
            return self._anchored(anchor[1], lambda: self._block_content(parent, False, after_key))
        return self._block_content(parent, after_dash, after_key)

    def _block_content(self, parent: int, after_dash: bool, after_key: bool) -> Any:
        self._skip()
        if self._is_past(parent, after_key):
            return self._counted(None)
        if self._begins_line or after_dash:
            if self._sees(_DASH):
                return self._nested(self._block_sequence)
            if self._sees_key():
                return self._nested(self._block_mapping)
        header = self._take(_HEADER)
        value = self._counted(self._block_scalar(header[1], parent)) if header else self._inline(parent, False)
        self._skip()
        if self._next and not self._begins_line:
            self._refuse_what_is_next()
        return value

    def _block_sequence(self) -> list[Any]:
        items, column = [], self._indentation()
        while self._next and self._indentation() == column and self._take(_DASH):
            items.append(self._block_node(column, after_dash=True))
        return items

    def _block_mapping(self) -> Table:
        table, names, column = Table(self._line), set[str](), self._indentation()
        while self._next and not self._sees(_MARKER) and self._indentation() >= column:
            if self._indentation() > column or not self._sees_key():
                self._refuse("This line is neither a `key: value` nor part of the value above. Check its indentation.")
            key = self._key(table, names, column, in_brackets=False)
            self._take(_COLON)
            table[key] = self._block_node(column, after_key=True)
        return table

    def _block_scalar(self, header: str, parent: int) -> str:
        digits, lines = header.strip("|>+-"), list[str]()
        if parent < 0:
            self._refuse("The document is one block of text. Begin it with a key.")
        indentation = parent + int(digits) if digits else None
        while self._next:
            line = self._text[self._position : self._text.index("\n", self._position)]
            spaces = len(line) - len(line.lstrip(" "))
            if spaces < len(line) and spaces < (indentation or parent + 1):
                if line[spaces] == "\t":
                    self._refuse(_HAS_A_TAB)
                break
            if spaces < len(line) and indentation is None:
                if any(len(blank) > spaces for blank in lines):
                    self._refuse("A blank line above is indented further than this first one. Remove its spaces.")
                indentation = spaces
            lines.append(line)
            self._position += len(line) + 1
        return block_text([line[indentation:] if indentation else "" for line in lines], header)

    def _inline(self, parent: int, in_brackets: bool) -> Any:
        """Read an alias, a collection in brackets, or a scalar that is plain or in quotes."""
        if alias := self._take(_ALIAS):
            return self._repeated(alias[1])
        if self._next in ("[", "{"):
            return self._nested(lambda: self._flow_collection(parent))
        tag, is_quoted = self._take(_TAG), self._next in ("'", '"')
        text = self._quoted(parent) if is_quoted else self._plain(parent, in_brackets)
        value = text if (tag[1] == "str" if tag else is_quoted) else typed(text)
        if tag and tag[1] != "str" and (is_quoted or type(value) is not _TAG_TYPES[tag[1]]):
            self._refuse(f"The value does not fit its tag, {quote(tag[0].strip())}. Remove the tag.")
        return self._counted(value)

    def _flow_collection(self, parent: int) -> Table | list[Any]:
        table, names, items = Table(self._line), set[str](), []
        closer = "]" if self._next == "[" else "}"
        self._position += 1
        while self._skip_in_brackets(parent) != closer:
            if closer == "}":
                self._flow_pair(table, names, parent)
            elif self._sees_key(in_brackets=True):
                items.append(self._nested(lambda: self._flow_pair(Table(self._line), set(), parent)))
            else:
                items.append(self._flow_node(parent))
            if self._skip_in_brackets(parent) not in (",", closer):
                self._refuse_what_is_next()
            self._position += self._next == ","
        self._position += 1
        return table if closer == "}" else items

    def _flow_pair(self, table: Table, names: set[str], parent: int) -> Table:
        key = self._key(table, names, parent, in_brackets=True)
        has_colon = self._skip_in_brackets(parent) == ":"
        self._position += has_colon
        has_value = has_colon and self._skip_in_brackets(parent) not in ",]}"
        table[key] = self._flow_node(parent) if has_value else self._counted(None)
        return table

    def _flow_node(self, parent: int) -> Any:
        if anchor := self._take(_ANCHOR):
            self._skip_in_brackets(parent)
            return self._anchored(anchor[1], lambda: self._inline(parent, True))
        return self._inline(parent, True)

    def _key(self, table: Table, names: set[str], parent: int, *, in_brackets: bool) -> str:
        line = self._line
        text = self._quoted(parent) if self._sees(_QUOTED) else as_text(typed(self._plain(parent, in_brackets)))
        if text == "<<" and self._is_a_workflow:
            raise WorkflowError("GitHub has no merge key `<<`. Write the keys out, or use a plain alias.", line)
        if text.lower() in names and (self._is_a_workflow or text in table.lines):
            raise WorkflowError(f"The key {quote(text)} is there twice, letter case aside. Keep one of them.", line)
        names.add(text.lower())
        table.lines[text] = line
        self._counted(text)
        return text

    def _plain(self, parent: int, in_brackets: bool) -> str:
        first, further = _PLAIN[in_brackets]
        pieces = [(self._take(first) or self._refuse_what_is_next())[0]]
        while (breaks := self._sees(_BREAKS)) and (line := further.match(self._text, breaks.end())):
            if not self._continues(self._text.rindex("\n", 0, line.start()) + 1, parent):
                break
            pieces += [fold(breaks[0]), line[0]]
            self._position = line.end()
        return "".join(pieces)

    def _quoted(self, parent: int) -> str:
        found = self._sees(_QUOTED)
        starts = (found.start() + line.end() for line in re.finditer(r"\n(?! *+\n)", found[0])) if found else ()
        if not found or not all(self._continues(start, parent) for start in starts):
            self._refuse("The quotation mark here is not closed within its value. Close it, or indent the next line.")
        try:
            text = unquoted(found[0])
        except ValueError as error:
            self._refuse(f"YAML has no escape {quote(str(error))}. Double the backslash, or use single quotes.")
        self._position = found.end()
        return text

    def _anchored(self, name: str, read: Callable[[], Any]) -> Any:
        if _ALIAS.match(self._text, self._end_of(_BLANK, self._position)):
            self._refuse("An alias can't have an anchor of its own. Remove the anchor.")
        self._anchors.pop(name, None)
        nodes, chars, deepest = self._nodes, self._chars, self._deepest
        self._deepest = self._depth
        value = read()
        # An anchor of the same name inside this node came later, and so it wins.
        anchored = _Anchored(value, self._nodes - nodes, self._chars - chars, self._deepest - self._depth)
        self._anchors.setdefault(name, anchored)
        self._deepest = max(deepest, self._deepest)
        return value

    def _repeated(self, name: str) -> Any:
        if name not in self._anchors:
            self._refuse(f"No finished anchor is named {quote(name)}. Define it above, or put the text in quotes.")
        value, nodes, chars, height = self._anchors[name]
        self._grow(nodes, chars, height)
        return value

    def _nested(self, read: Callable[[], Any]) -> Any:
        self._grow(1, 0, 1)
        self._depth += 1
        value = read()
        self._depth -= 1
        return value

    def _counted(self, scalar: Any) -> Any:
        self._grow(1, len(as_text(scalar)), 0)
        return scalar

    def _grow(self, nodes: int, chars: int, height: int) -> None:
        self._nodes += nodes
        self._chars += chars
        self._deepest = max(self._deepest, self._depth + height)
        for used, limit, unit in (
            (self._deepest, limits.WORKFLOW_DEPTH, "levels"),
            (self._nodes, limits.WORKFLOW_NODES, "nodes"),
            (self._chars, limits.WORKFLOW_EXPANDED_CHARS, "characters"),
        ):
            if used > limit:
                self._refuse(f"With its aliases written out, it is over the limit of {limit:,} {unit}. Simplify it.")

    def _skip(self) -> None:
        """Move over white space and comments."""
        start, self._position = self._position, self._end_of(_BLANK, self._position)
        if self._line_start >= start or not self._next:
            self._first_in_line = self._position

    def _skip_in_brackets(self, parent: int) -> str:
        """Move to the next thing, and return its first character. GitHub lets a closing bracket stand under its key."""
        self._skip()
        if not self._next or (self._begins_line and not self._continues(self._line_start, parent - self._sees_closer)):
            self._refuse("A bracket above is still open here. Close it, or indent this line.")
        return self._next

    def _is_past(self, parent: int, after_key: bool) -> bool:
        """Whether the node is empty, because what comes next belongs further out. A list may stand under its key."""
        if not self._next or self._sees(_MARKER):
            return True
        return self._begins_line and self._indentation() + bool(after_key and self._sees(_DASH)) <= parent

    def _continues(self, line_start: int, parent: int) -> bool:
        return self._end_of(_SPACES, line_start) - line_start > parent and not _MARKER.match(self._text, line_start)

    def _indentation(self) -> int:
        if "\t" in self._text[self._line_start : self._position]:
            self._refuse(_HAS_A_TAB)
        return self._position - self._line_start

    def _sees_key(self, *, in_brackets: bool = False) -> bool:
        scalar = self._sees(_QUOTED) or self._sees(_PLAIN[in_brackets][0])
        return bool(scalar and "\n" not in scalar[0] and _COLON.match(self._text, scalar.end()))

    def _sees(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.match(self._text, self._position)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := self._sees(pattern):
            self._position = found.end()
        return found

    def _end_of(self, pattern: re.Pattern[str], start: int) -> int:
        found = pattern.match(self._text, start)
        return found.end() if found else start

    @property
    def _next(self) -> str:
        return self._text[self._position : self._position + 1]

    @property
    def _sees_closer(self) -> bool:
        return self._next in ("]", "}")

    @property
    def _begins_line(self) -> bool:
        return self._position == self._first_in_line

    @property
    def _line(self) -> int:
        return bisect_right(self._line_starts, self._position)

    @property
    def _line_start(self) -> int:
        return self._line_starts[self._line - 1]

    def _refuse_what_is_next(self) -> NoReturn:
        rest = self._text[self._position : self._position + 30].partition("\n")[0]
        advice = _ADVICE.get(self._next, "Check the indentation, or put the text in quotes.")
        self._refuse(f"{quote(rest)} is not understood here. {advice}")

    def _refuse(self, message: str) -> NoReturn:
        for line, text in list(enumerate(self._text.split("\n"), 1))[max(0, self._line - 2) : self._line]:
            if "\xa0" in text:  # It comes with text that is pasted from a web page, and nobody can see it.
                message += f" Line {line} also holds a no-break space (U+00A0), which is no space to YAML."
        raise WorkflowError(message, self._line)
