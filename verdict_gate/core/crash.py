"""Recognising a crash where there is no report to go by: by what runtimes print, and by exit code."""

import re

from verdict_gate.core.text import last_line

# (a word that must be present, the pattern). The word keeps a gigabyte of output cheap to search. Each pattern is
# anchored at a line's start, so "panic" in a sentence, or a deliberate sys.exit("ValueError: ..."), is no crash.
_SIGNATURES = (
    # Python, also in a rich box or an exception group; a syntax error in the main script has no header.
    ("Traceback (most", r"^[^\w\n]*(?:Exception Group )?Traceback \(most recent call last\)"),
    ('File "', r'^ *File "[^\n]*", line \d+\n(?:[^\n]*\n){0,3}(?:Syntax|Indentation|Tab)Error:[^\n]*'),
    ("Fatal Python error", r"^Fatal Python error: [^\n]*"),
    # Node: uncaught, then caught and logged.
    ("Node.js v", r"^ *\^+ *\n(?:[^\n]*\n){0,200}?Node\.js v\d+\.\d+\.\d+"),
    ("    at ", r"^(?:Type|Reference|Range|Syntax)Error\b[^\n]*(?=\n +at [^\n]*:\d+:\d+)"),
    # Go, Rust, Java.
    ("goroutine ", r"^(?:panic|fatal error): [^\n]*(?=\n(?:[^\n]*\n){0,20}?goroutine \d+ [^\n]*\]:)"),
    ("panicked at", r"^thread '[^\n]*' (?:\(\d+\) )?panicked at[^\n]*"),
    ("Exception in thread", r'^Exception in thread "[^\n]*" [\w$.]+[^\n]*'),
    # bash, dash, Perl.
    ("unbound variable", r"^[^\n]*\bline \d+: \S+: unbound variable$"),
    ("parameter not set", r"^[^\n]*: \d+: \S+: parameter not set$"),
    ("syntax error", r"^[^\n]*\bline \d+: syntax error(?: near unexpected token|: unexpected end of file)[^\n]*"),
    ("Syntax error", r"^[^\n]*: \d+: Syntax error: [^\n]*unexpected[^\n]*"),
    (
        " line ",
        r"^(?:Can't (?:use|call method|locate)|Undefined subroutine|Illegal division|Not an? \w+ reference)"
        r"[^\n]* at [^\n]+ line \d+",
    ),
)

_CANNOT_RUN = {126: "a program could not be executed", 127: "a program was not found"}
# 128 + a fatal signal, as a shell passes it on. Not every code above 128: git refuses with 129.
_SIGNAL_THROUGH_SHELL = (132, 133, 134, 135, 136, 137, 139)
# Windows exception statuses. Higher codes, such as exit(-1), are deliberate.
_WINDOWS_EXCEPTIONS = (range(0x80000001, 0x80000005), range(0xC0000000, 0xE1000000))


def crash_signature(output: str) -> str:
    """The line that shows a crash in `output`, which has LF line ends and no colour; or nothing."""
    for word, pattern in _SIGNATURES:
        if word in output and (match := re.search(pattern, output, re.MULTILINE)):
            return last_line(match[0])
    return ""


def without_missing_script(output: str) -> str:
    """An interpreter that can't find its script repeats the name, which must not pass for the script's own words."""
    if "can't open file" not in output and "No module named" not in output:
        return output
    return re.sub(r"(?im)^[^\n]*python[\d.]*(?:\.exe)?: (?:can't open file|No module named) [^\n]*", "", output)


def crash_code(code: int) -> str:
    """What an exit code that only a crash gives means, or nothing."""
    if code in _SIGNAL_THROUGH_SHELL:
        return f"a program was killed by signal {code - 128}"
    if any(code in statuses for statuses in _WINDOWS_EXCEPTIONS):
        return f"Windows exception 0x{code:08X}"
    return _CANNOT_RUN.get(code, "")
