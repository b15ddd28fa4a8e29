"""Taking away the margin that a wrapper puts before each line of the tool that it runs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.core import limits

# pnpm announces a package's script as "web/shop lint$ COMMAND", and then begins its lines with "web/shop lint: ".
_SCRIPT = r"(?m)^(?P<name>(?P<folder>[^\s$]++) [^\s$]++)\$ "
# Go's runner begins what a test logs with the place of that call, and indents the further lines by four more spaces.
_LOGGED = r"(?m)^(?P<indent> ++)[\w-]++\.go:\d++: "


class Origin(NamedTuple):
    """Whose lines these are. Those of several packages may alternate, so each origin's are a text of their own."""

    margin: str = ""
    folder: str = ""  # Where the tool ran, if the margin says so.


_LOG = Origin(" ")


class Margins:
    """Sorts the lines of one stream by their origin."""

    def __init__(self) -> None:
        self._scripts: dict[str, Origin] = {}
        self._log_indent = ""

    def split(self, lines: str) -> Iterator[tuple[Origin, str]]:
        for origin, text in self._by_script(lines):
            yield origin, text
            if origin == Origin() and (self._log_indent or ".go:" in text):
                # These lines stay in the runner's own text too, where they are a failed test's message.
                yield _LOG, "".join(self._logged(text))

    def _by_script(self, lines: str) -> Iterator[tuple[Origin, str]]:
        for script in re.finditer(_SCRIPT, lines) if "$ " in lines else ():
            if len(self._scripts) < limits.MARGINS:
                self._scripts[script["name"]] = Origin(script["name"], script["folder"])
        if not self._scripts:
            yield Origin(), lines
            return
        texts: dict[Origin, list[str]] = {}
        for line in lines.splitlines(keepends=True):
            name, colon, rest = line.partition(": ")
            origin = self._scripts.get(name) if colon else None
            texts.setdefault(origin or Origin(), []).append(rest if origin else line)
        yield from ((origin, "".join(text)) for origin, text in texts.items())

    def _logged(self, lines: str) -> Iterator[str]:
        first_line = re.compile(_LOGGED)
        for line in lines.splitlines(keepends=True):
            if self._log_indent and line.startswith(self._log_indent):
                yield line.removeprefix(self._log_indent)
            elif start := first_line.match(line):
                self._log_indent = start["indent"] + 4 * " "
                yield line[start.end() :]
            else:
                self._log_indent = ""
