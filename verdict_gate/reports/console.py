"""The console format: all that a command prints on both streams, read as it arrives and in bounded memory.

It passes through windows that overlap. Each stream, and each package under a wrapper, has a window of its own, so that
no other's line tears a match.
"""

import codecs
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import count, repeat
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.matcher import matches, messages_within
from verdict_gate.core.observation import DEFAULT_ID, Case, CaseKind, CrashCounts, Observation, Report
from verdict_gate.core.spec import CasePatterns, Checker, Matcher, Pattern
from verdict_gate.core.text import plain_text
from verdict_gate.process.context import Stream
from verdict_gate.reports.crash import CrashSearch, without_missing_script
from verdict_gate.reports.parsing import interpret_case
from verdict_gate.reports.text import CaseReader, ClosingLines, RankedCase, TextWindow, without_repeats
from verdict_gate.tools.catalog import built_in_tool

_BATCH_BYTES = 64 * limits.KIB
_LONGEST_LINE_BYTES = limits.MIB
_OVERHEAD_OF_A_CASE = 300
_LAST_LINE = "\0"  # This is the id of such a match, which is no case.

# pnpm announces a package's script as "web/shop lint$ COMMAND", and then begins its lines with "web/shop lint: ".
_SCRIPT = r"(?m)^(?P<name>(?P<folder>[^\s$]++) [^\s$]++)\$ "
# Go's runner begins what a test logs with the place of that call, and indents the further lines by four more spaces.
_LOGGED = r"(?m)^(?P<indent> ++)[\w-]++\.go:\d++: "
# prek indents what a hook prints below such a line, and pre-commit does not.
_HOOK = r"(?P<indent>[ │]*+)- hook id: "


class LineOrigin(NamedTuple):
    """Whose lines these are. Those of several packages may alternate, so each origin's are a text of their own."""

    margin: str = ""
    folder: str = ""  # Where the tool ran, if the margin says so.


_LOG = LineOrigin(" ")


class ConsoleReport:
    def __init__(
        self,
        checker: Checker,
        expected: tuple[Matcher, ...],
        known_crashes: CrashCounts,
        workdir: str,
        to_user_paths: Callable[[str], str],
        *,
        tells_runs_apart: bool = False,
    ) -> None:
        """A run of the tool ends at its last line, or where a case is repeated. A test runner may repeat itself."""
        tool = built_in_tool(checker.built_in) if tells_runs_apart and checker.built_in else None
        if tool and tool.last_line and checker.pattern and not checker.pattern.by_line:
            entries = (*checker.pattern.entries, Pattern(re.compile(tool.last_line, re.MULTILINE), _LAST_LINE))
            checker = checker._replace(pattern=CasePatterns(entries))
        self._run_numbers = count(1) if tells_runs_apart else repeat(0)
        self._ends_at_a_repeat = tells_runs_apart and bool(checker.pattern) and not (tool and tool.runs_tests)
        self._checker = checker
        self._expected = expected
        self._workdir = to_user_paths(workdir)
        self._to_user_paths = to_user_paths
        self._streams: dict[Stream, _Lines] = {
            name: _Lines(Margins(keeps_them_too=not checker.pattern)) for name in ("stdout", "stderr")
        }
        self._windows: dict[tuple[Stream, LineOrigin], TextWindow] = {}
        self._closing = ClosingLines(checker)
        self._crashes = CrashSearch(known_crashes)
        self._kept = _KeptCases(expected)

    def add(self, stream: Stream, data: bytes) -> None:
        self._distribute(stream, self._streams[stream].add(data))

    def finish(self, observation: Observation) -> Observation:
        """Read the rest, and add to the observation what the output showed."""
        for stream, lines in self._streams.items():
            self._distribute(stream, lines.finish())
        for window in self._windows.values():
            window.finish()
        cases = without_repeats(self._kept.found)
        report = Report(cases, self._closing.count, self._closing.is_final, self._kept.was_cut)
        return observation._replace(report=report, crash=self._crashes.first_new, crashes=self._crashes.counts)

    def _distribute(self, stream: Stream, texts: Iterator[tuple[LineOrigin, str]]) -> None:
        for origin, text in texts:
            if (stream, origin) not in self._windows:
                self._windows[stream, origin] = self._new_window(origin)
            self._windows[stream, origin].add(self._to_user_paths(text))

    def _new_window(self, origin: LineOrigin) -> TextWindow:
        reader, run = CaseReader(self._checker), next(self._run_numbers)

        def search(window: TextWindow) -> None:
            nonlocal run
            for case, rank in reader.read(window) if self._checker.pattern else self._messages_in(window):
                if case.id == _LAST_LINE:
                    run = next(self._run_numbers)
                    continue
                located = case._replace(file=case.file and posixpath.join(origin.folder, case.file), run=run)
                case = interpret_case(located, self._checker, self._expected, self._workdir)
                if self._ends_at_a_repeat and RankedCase(case, rank) in self._kept.found:
                    case = case._replace(run=(run := next(self._run_numbers)))
                self._kept.add(RankedCase(case, rank))
            self._closing.read(window)
            if not self._checker.end:
                self._crashes.read(window)

        return TextWindow(search)

    def _messages_in(self, window: TextWindow) -> Iterator[RankedCase]:
        """With no pattern, each expected message that the command prints is a finding."""
        own_text = without_missing_script(window.text)
        for message in (found for wanted in self._expected for found in messages_within(wanted, own_text)):
            yield RankedCase(Case(CaseKind.FINDING, DEFAULT_ID, message), 0)


class _Lines:
    """Turns one stream's bytes into whole lines of plain text, so that no character or colour code is torn."""

    def __init__(self, margins: "Margins") -> None:
        self._waiting = bytearray()
        self._decoder = codecs.getincrementaldecoder("utf-8-sig")("replace")
        self._margins = margins

    def add(self, data: bytes) -> Iterator[tuple[LineOrigin, str]]:
        self._waiting += data
        if len(self._waiting) >= _LONGEST_LINE_BYTES:
            return self._take(self._waiting.rfind(b"\n") + 1 or len(self._waiting))
        if len(self._waiting) >= _BATCH_BYTES and b"\n" in data:
            return self._take(self._waiting.rfind(b"\n") + 1)
        return iter(())

    def finish(self) -> Iterator[tuple[LineOrigin, str]]:
        if not self._waiting.endswith(b"\n"):
            self._waiting += b"\n"
        return self._take(len(self._waiting))

    def _take(self, size: int) -> Iterator[tuple[LineOrigin, str]]:
        text = self._decoder.decode(self._waiting[:size])
        del self._waiting[:size]
        return self._margins.split(plain_text(text))


class _KeptCases:
    """Keeps the first distinct cases. Each kind, and each expected finding, has room of its own.

    So no flood of other cases can push out an error or the expected finding.
    """

    def __init__(self, expected: tuple[Matcher, ...]) -> None:
        self.found: dict[RankedCase, None] = {}
        self.was_cut = False
        self._expected = expected
        self._used = Counter[object]()

    def add(self, found: RankedCase) -> None:
        if found in self.found:
            return
        case = found.case
        room = case.kind, *(matches(wanted, case) for wanted in self._expected)
        if self._used[room] < limits.CONSOLE_CASE_CHARS:
            self._used[room] += _OVERHEAD_OF_A_CASE + len(case.id + case.file + case.message + case.body)
            self.found[found] = None
        else:
            self.was_cut = True


class Margins:
    """Sorts the lines of one stream by their origin."""

    def __init__(self, *, keeps_them_too: bool) -> None:
        """An expected message may include a margin, so for that the lines are also needed as they were printed."""
        self._keeps_them_too = keeps_them_too
        self._scripts: dict[str, LineOrigin] = {}
        self._log_indent = ""
        self._hook_indent: str | None = None

    def split(self, lines: str) -> Iterator[tuple[LineOrigin, str]]:
        if self._hook_indent is not None or "- hook id: " in lines:
            lines = "".join(map(self._without_a_hooks_indent, lines.splitlines(keepends=True)))
        for origin, text in self._by_script(lines):
            yield origin, text
            if origin == LineOrigin() and (self._log_indent or ".go:" in text):
                # These lines stay in the runner's own text too, where they are a failed test's message.
                yield _LOG, "".join(self._logged(text))

    def _without_a_hooks_indent(self, line: str) -> str:
        if start := re.match(_HOOK, line):
            self._hook_indent = start["indent"] if "│" in start["indent"] else f"{start['indent']}  "
        elif self._hook_indent is not None:
            if line.startswith(self._hook_indent):
                return line.removeprefix(self._hook_indent)
            if not line.strip(" │\n"):
                return "\n"
            if not line.lstrip().startswith("- "):
                self._hook_indent = None
        return line

    def _by_script(self, lines: str) -> Iterator[tuple[LineOrigin, str]]:
        for script in re.finditer(_SCRIPT, lines) if "$ " in lines else ():
            if len(self._scripts) < limits.MARGINS:
                self._scripts[script["name"]] = LineOrigin(script["name"], script["folder"])
        if not self._scripts:
            yield LineOrigin(), lines
            return
        texts: dict[LineOrigin, list[str]] = {}
        for line in lines.splitlines(keepends=True):
            name, colon, rest = line.partition(": ")
            origin = self._scripts.get(name) if colon else None
            texts.setdefault(origin or LineOrigin(), []).append(rest if origin else line)
            if origin and self._keeps_them_too:
                texts.setdefault(LineOrigin(), []).append(line)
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
