"""What the user asked for: checkers, controls, plants and probes, as validated records."""

import re
from collections.abc import Hashable, Mapping
from enum import StrEnum
from typing import NamedTuple


class Expect(StrEnum):
    PASS = "pass"
    DETECTED = "detected"
    REFUSED = "refused"


class Format(StrEnum):
    NATIVE = "native"
    JUNIT = "junit"
    SARIF = "sarif"
    LINES = "lines"
    GO_TEST = "go-test"


STREAM_REPORTS = ("stdout", "stderr", "output")

# The keys and indexes that lead to a value in the manifest, such as ("control", 2, "expect").
KeyPath = tuple[str | int, ...]


class Matcher(NamedTuple):
    """Picks cases out of a report. An empty field asks nothing."""

    id: str = ""
    file: str = ""
    type: str = ""
    message: str = ""
    body: str = ""


class ExitCodes(NamedTuple):
    passing: tuple[int, ...] = (0,)
    detected: tuple[int, ...] = (3,)
    usage: tuple[int, ...] = (2,)


class Checker(NamedTuple):
    """How to run a command and read its report. The fields are the manifest's checker keys."""

    run: str | tuple[str, ...]
    prefix: tuple[str, ...] = ()
    args: tuple[str, ...] = ()
    env: Mapping[str, str] = {}
    cwd: str = "."
    timeout: float = 600
    python_path: tuple[str, ...] = ()
    report: str = ""
    format: Format = Format.NATIVE
    exit: ExitCodes = ExitCodes()
    pattern: re.Pattern[str] | None = None
    examined: str = ""
    levels: tuple[str, ...] | None = None
    assertions: tuple[Matcher, ...] | None = None
    errors: tuple[Matcher, ...] = ()
    notes: tuple[Matcher, ...] = ()
    min_cases: int = 0
    strict: bool = False
    repeat: int = 1

    def identity(self) -> Hashable:
        """Equal for equal checkers; the record itself can't be a key, since `env` is a dict."""
        return tuple(frozenset(field.items()) if field is self.env else field for field in self)


class Action(StrEnum):
    REPLACE = "replace"
    APPEND = "append"
    WRITE = "write"
    DELETE = "delete"
    PATCH = "patch"


class Edit(NamedTuple):
    """One step of a plant. For a patch, `file` is the diff's own path."""

    action: Action
    file: str
    text: str = ""
    old: str = ""


class ProbeKind(StrEnum):
    UNKNOWN_SUBCOMMAND = "unknown-subcommand"
    UNKNOWN_FLAG = "unknown-flag"
    MISSING_VALUE = "missing-value"


class Probe(NamedTuple):
    """Marks a control whose last argument is only known once the program's help has been read."""

    kind: ProbeKind
    help: tuple[str, ...]
    flag: str = ""
    waived: bool = False


class Control(NamedTuple):
    id: str
    expect: Expect
    checker: Checker
    checker_name: str = ""
    description: str = ""
    skip: str = ""
    plant: tuple[Edit, ...] = ()
    finding: tuple[Matcher, ...] = ()
    probe: Probe | None = None
    origin: KeyPath = ()


class ProbeTarget(NamedTuple):
    """A `[[probe]]` table, before it is expanded into controls."""

    id: str
    run: tuple[str, ...]
    env: Mapping[str, str] = {}
    timeout: float = 10
    help: tuple[str, ...] = ("--help",)
    flags: tuple[str, ...] = ()
    skip: Mapping[str, str] = {}
    origin: KeyPath = ()

    def probes(self) -> dict[str, Probe]:
        """The probes by name; a control's id is `ID/NAME`."""
        by_name = {str(kind): Probe(kind, self.help) for kind in ProbeKind}
        if self.flags:
            missing = by_name.pop(ProbeKind.MISSING_VALUE)
            by_name |= {f"{missing.kind}/{flag}": missing._replace(flag=flag) for flag in self.flags}
        return by_name


class Workspace(NamedTuple):
    """Ignored paths that a planted copy needs all the same. With no `link` key, node_modules is linked."""

    copy: tuple[str, ...] = ()
    link: tuple[str, ...] | None = None


class Manifest(NamedTuple):
    path: str
    text: str
    controls: tuple[Control, ...]
    probes: tuple[ProbeTarget, ...]
    workspace: Workspace
