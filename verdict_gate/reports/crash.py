"""Recognising a crash by what a runtime prints, for a run that has no report to go by."""

import re
from collections import Counter

from verdict_gate.core.observation import CrashCounts
from verdict_gate.core.text import last_line, shorten
from verdict_gate.reports.text import TextWindow

# Each entry is a phrase and a pattern. The pattern is tried only where the phrase is present, which keeps a gigabyte of
# output quick to search. It must match at a line's start, so "panic" in a sentence does not count as a crash.
_SIGNATURES = (
    # Python. A traceback may be drawn in a box, and a syntax error in the main script has no traceback.
    (
        "Traceback (most",
        r"^[^\w\n]*(?:Exception Group )?Traceback \(most recent call last\)"
        r"(?=:\n(?:  [^\n]*\n){0,200}(?P<cause>[\w.]+)|)",
    ),
    ('File "', r'^ *File "[^\n]*", line \d+\n(?:[^\n]*\n){0,3}(?:Syntax|Indentation|Tab)Error:[^\n]*'),
    ("Fatal Python error", r"^Fatal Python error: [^\n]*"),
    # Node. The first is an uncaught error, and the second one that was caught and logged.
    ("Node.js v", r"^ *\^+ *\n(?:[^\n]*\n){0,200}?Node\.js v\d+\.\d+\.\d+"),
    ("    at ", r"^(?:Type|Reference|Range|Syntax)Error\b[^\n]*(?=\n +at [^\n]*:\d+:\d+)"),
    # Go, Rust, Java.
    ("goroutine ", r"^(?:panic|fatal error): [^\n]*(?=\n(?:[^\n]*\n){0,20}?goroutine \d+ [^\n]*\]:)"),
    ("test panicked: ", r"^ *[\w-]+\.go:\d+: test panicked: [^\n]*"),
    ("panicked at", r"^thread '[^\n]*' (?:\(\d+\) )?panicked at[^\n]*"),
    ("Exception in thread", r'^Exception in thread "[^\n]*" [\w$.]+[^\n]*'),
    # bash, dash, Perl.
    ("unbound variable", r"^[^\n]*\bline \d+: \S+: unbound variable$"),
    ("parameter not set", r"^[^\n]*: \d+: \S+: parameter not set$"),
    ("syntax error", r"^[^\n]*\bline \d+: syntax error(?: near unexpected token|: unexpected end of file)[^\n]*"),
    ("Syntax error", r"^(?>[^\n]*?: \d+: Syntax error: )[^\n]*unexpected[^\n]*"),
    (
        " line ",
        r"^(?:Can't (?:use|call method|locate)|Undefined subroutine|Illegal division|Not an? \w+ reference)"
        r"(?>[^\n]*? at )[^\n]+ line \d+",
    ),
)

_MOST_KINDS = 1_000
_KIND_CHARS = 1_000


class CrashSearch:
    """Counts the crash signatures in a long output, and finds the first one beyond those that are `known`."""

    def __init__(self, known: CrashCounts) -> None:
        self.first_new = ""
        self._known = dict(known)
        self._seen = Counter[str]()

    @property
    def counts(self) -> CrashCounts:
        return tuple(self._seen.items())

    def read(self, window: TextWindow) -> None:
        patterns = (re.compile(pattern, re.MULTILINE) for phrase, pattern in _SIGNATURES if phrase in window.text)
        for match in (match for pattern in patterns for match in window.find(pattern)):
            line = last_line(match[0])
            # Numbers, such as a thread's or a line's, differ from run to run.
            kind = shorten(re.sub(r"\d+", "0", f"{match.groupdict().get('cause')} {line}"), _KIND_CHARS)
            is_new = self._seen[kind] >= self._known.get(kind, 0)
            if is_new and not self.first_new:
                self.first_new = line
            if kind in self._seen or len(self._seen) < _MOST_KINDS:
                self._seen[kind] += 1


def without_missing_script(output: str) -> str:
    """Remove Python's complaint that it can't find a script or a module.

    That line repeats the script's name, which could otherwise pass for the message that a refusal expects.
    """
    if "can't open file" not in output and "No module named" not in output:
        return output  # The pattern is slow on a very long output.
    return re.sub(r"(?im)^[^\n]*python[\d.]*(?:\.exe)?: (?:can't open file|No module named) [^\n]*", "", output)
