"""What a sweep asks for: which files get a fault, and the text that each of them gets."""

import re
from typing import NamedTuple

from verdict_gate.core import text_edits
from verdict_gate.core.globs import any_path_glob
from verdict_gate.core.matcher import NUMBER
from verdict_gate.core.spec import Matcher


class Filter(NamedTuple):
    """Picks files by their path and their text. An empty field picks any."""

    files: tuple[str, ...] = ()
    containing: str = ""  # A regular expression.

    def may_pick(self, path: str) -> bool:
        return not self.files or bool(any_path_glob(self.files).fullmatch(path))

    def picks(self, path: str, text: str) -> bool:
        return self.may_pick(path) and bool(re.search(self.containing, text, re.MULTILINE))


class Form(NamedTuple):
    """A fault as it is written in some files. Of a stock fault's forms, the first that fits a file is used."""

    append: str
    finding: tuple[Matcher, ...]
    filter: Filter = Filter()


class Spacing(NamedTuple):
    """How many blank lines a formatter wants before a fault, in the files that the filter picks."""

    blank_lines: int
    filter: Filter = Filter()
    before: str = ""  # A regular expression for the fault's beginning.


class Sweep(NamedTuple):
    files: tuple[str, ...]
    excepted: tuple[str, ...]
    forms: tuple[Form, ...]
    has_default_files: bool = False
    also: Filter | None = None  # The default files that can't be told by their name alone.
    spacings: tuple[Spacing, ...] = ()  # A fault of the user's own is appended as it is.
    fault: str = ""  # The stock fault's name.
    other_faults: tuple[str, ...] = ()

    def form_for(self, path: str, text: str) -> Form | None:
        return next((form for form in self.forms if form.filter.picks(path, text)), None)


class Target(NamedTuple):
    """A file that takes the fault."""

    number: int
    form: Form


def as_text(content: bytes) -> str | None:
    """Read a file with LF line ends. The result is None if it is binary or not UTF-8, as a fault would damage it."""
    try:
        return None if b"\0" in content else content.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        return None


def with_fault(path: str, content: bytes, target: Target, spacings: tuple[Spacing, ...]) -> bytes:
    fault, text = target.form.append.replace(NUMBER, str(target.number)), as_text(content) or ""
    if not text.strip():  # No formatter wants blank lines at the top. A byte order mark stays.
        return content.rstrip() + text_edits.with_line_ends_of(fault.encode(), content)
    fitting = (one for one in spacings if re.match(one.before, fault) and one.filter.picks(path, text))
    wanted = next((one.blank_lines for one in fitting), 0)
    line_ends = "\n" * (wanted + 1 - text.count("\n", len(text.rstrip())))
    return text_edits.append(content, (line_ends + fault if wanted else fault).encode())
