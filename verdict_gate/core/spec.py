"""A control and its parts: what the user asked for, and what the gate adds to that before the first run.

The defaults of the user's part are with the keys, in manifest/keys.py.
"""

import re
from collections.abc import Callable
from enum import StrEnum
from typing import NamedTuple

from verdict_gate.core.command import Command
from verdict_gate.core.globs import path_matches
from verdict_gate.core.observation import Report
from verdict_gate.core.problem import Place, Problem

# The keys and indexes that lead to a value in the manifest, such as ("control", 2, "expect").
KeyPath = tuple[str | int, ...]

WORKFLOWS_FOLDER = ".github/workflows"
# In the stock fault for a threshold, this begins the line that is planted many times.
REPEATED = "{repeated}"
# With this flag, `init` settles what a stale manifest has made red.
UPDATE: tuple[str, ...] = ("--update",)


class Expect(StrEnum):
    PASS = "pass"
    DETECTED = "detected"
    REFUSED = "refused"


class Format(NamedTuple):
    """All that the gate knows about one kind of report. The table of them is in reports/formats.py."""

    name: str  # The value of the key `format`.
    title: str  # What messages call it.
    suffix: str  # Some tools choose what to write by the end of the file's name.
    read: Callable[[bytes, "Checker"], Report]
    keys: tuple[str, ...]  # The keys that only some formats take. One that counts its cases takes `min-cases`.
    required_keys: tuple[str, ...] = ()
    not_inherited: tuple[str, ...] = ()  # Those of `keys` whose value would not fit if it was meant for another format.
    has_end_marker: bool = True  # Without one, a report may be empty, and only the output can show a crash.
    is_console: bool = False  # Whether the output is the report, and a wrapper may have changed the exit code.
    is_native: bool = False  # Whether the checker is written for the gate, and so follows its protocol.


class Matcher(NamedTuple):
    """Picks cases out of a report. An empty field matches anything."""

    id: str = ""
    file: str = ""
    type: str = ""
    message: str = ""
    body: str = ""
    is_numbered: bool = False  # Whether `{n}` in its texts stands for the number of a swept file.

    @property
    def texts(self) -> dict[str, str]:
        return {"id": self.id, "file": self.file, "type": self.type, "message": self.message, "body": self.body}


class Pattern(NamedTuple):
    """One regular expression for the cases in a text. The other fields say what the text itself does not."""

    regex: re.Pattern[str]
    id: str = "{id}"
    level: str = ""
    skipped: bool = False


class CasePatterns(NamedTuple):
    """The value of `pattern`."""

    entries: tuple[Pattern, ...]
    by_line: bool = False  # A single string is tried on each line, while a list is sought in the whole text.


class CheckerExitCodes(NamedTuple):
    passing: tuple[int, ...]
    detected: tuple[int, ...]
    usage: tuple[int, ...]


# The native protocol leaves 1 and 2 to Python, which uses them for a crash and for a usage error.
NATIVE_EXIT_CODES = CheckerExitCodes(passing=(0,), detected=(3,), usage=(2,))


class JunitHabits(NamedTuple):
    """What a built-in's JUnit report needs beyond the general rules."""

    # A test file that ran no test is listed as a clean case, named after the file. These are globs for such files.
    lists_empty_files: tuple[str, ...] = ()
    # A hook's failure is listed as the test's own, and only the stack shows that the test never ran.
    blames_tests_for_hooks: bool = False


class StepName(NamedTuple):
    """The value of `step`, which names one step of a workflow."""

    workflow: str
    job: str
    name: str
    matrix: tuple[tuple[str, str], ...] = ()  # Each value as text, under a name such as `config.os`.
    allow: tuple[str, ...] = ()

    @property
    def as_written(self) -> dict[str, object]:
        """Its keys as a manifest has them, which leaves out the empty ones."""
        keys = self._asdict() | {"matrix": dict(self.matrix), "allow": list(self.allow)}
        return {key: value for key, value in keys.items() if value}


class Checker(NamedTuple):
    """A command, and how to read its report. Most fields are the manifest's keys of the same names."""

    command: Command
    report: str
    format: Format
    exit: CheckerExitCodes
    pattern: CasePatterns | None
    end: tuple[re.Pattern[str], ...]
    examined: str
    levels: tuple[str, ...]
    assertions: tuple[Matcher, ...]
    errors: tuple[Matcher, ...]
    notes: tuple[Matcher, ...]
    min_cases: int
    strict: bool
    repeat: int
    keep: tuple[str, ...]
    usual_python_path: tuple[str, ...]  # A built-in's `python-path`, which is used only if the baseline fails without.
    has_built_in_command: bool  # Whether `run` is the built-in's, and not the user's own.
    junit: JunitHabits
    step: StepName | None  # With one, the command is empty until gate/commands.py has read the workflow.
    built_in: str  # The name of the built-in that it is or extends, if there is one.

    @property
    def runs_as_ci_does(self) -> bool:
        """Whether the command is CI's own, which may be a `make check` that runs this very manifest."""
        return self.format.is_console or self.step is not None

    @property
    def seeks_messages(self) -> bool:
        """Whether the only evidence is that the command fails and prints the messages of `finding`."""
        return self.format.is_console and not self.pattern


class EditKind(StrEnum):
    REPLACE = "replace"
    APPEND = "append"
    WRITE = "write"
    DELETE = "delete"
    PATCH = "patch"


class Edit(NamedTuple):
    """One step of a plant."""

    kind: EditKind
    file: str  # For a patch, this is the path of the patch itself.
    text: str = ""
    old_text: str = ""


class Filter(NamedTuple):
    """Picks files by their path and their text. An empty field picks any."""

    files: tuple[str, ...] = ()
    containing: str = ""  # A regular expression.
    but: tuple[str, ...] = ()  # Globs for the files that it never picks.

    def may_pick(self, path: str) -> bool:
        is_named = not self.files or any(path_matches(glob, path) for glob in self.files)
        return is_named and not any(path_matches(glob, path) for glob in self.but)

    def picks(self, path: str, text: str) -> bool:
        return self.may_pick(path) and bool(re.search(self.containing, text, re.MULTILINE))


class Form(NamedTuple):
    """A fault as it is written in some files. Of a stock fault's forms, the first that fits a file is used."""

    append: str
    finding: tuple[Matcher, ...]
    filter: Filter = Filter()
    after: str = ""  # A regular expression for the lines that come before the fault. By default all of the file does.

    def fits(self, path: str, text: str) -> bool:
        return self.filter.picks(path, text) and bool(re.search(self.after, text, re.MULTILINE))

    def grown(self, times: int) -> "Form":
        return self._replace(append=re.sub(rf"{REPEATED}(.*\n)", lambda line: line[1] * times, self.append))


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
    fixable: tuple["Sweep", ...] = ()  # Each has the forms of a fault that the tool can repair.
    # A test runner's sweep has these three.
    holds_tests: Filter | None = None  # It picks such a file whatever its name.
    usual_names: Filter = Filter()  # It picks those that the runner collects by default.
    listing: CasePatterns | None = None  # How its console tells of each file's tests.

    @property
    def is_for_a_threshold(self) -> bool:
        """Whether its fault counts only as a whole, and not in each file."""
        return bool(self.fault) and any(REPEATED in form.append for form in self.forms)

    def form_for(self, path: str, text: str) -> Form | None:
        return next((form for form in self.forms if form.fits(path, text)), None)


class ProbeKind(StrEnum):
    UNKNOWN_SUBCOMMAND = "unknown-subcommand"
    UNKNOWN_FLAG = "unknown-flag"
    MISSING_VALUE = "missing-value"


class Probe(NamedTuple):
    """Marks a control whose last argument is only known once the program's help has been read."""

    kind: ProbeKind
    help: tuple[str, ...]
    flag: str = ""  # The flag to give without its value, if the user chose one.
    waived: bool = False  # Whether exit 0 is accepted, because the user disabled the rule.


class LeftOut(NamedTuple):
    """The files of a control's fault that a path filter leaves out, so that a change to one of them starts no run."""

    files: tuple[str, ...]  # From the working directory.
    are_all: bool
    reason: str
    place: Place


class ToolRuns(NamedTuple):
    """What a command's text shows of the runs of its tool. gate/alone.py asks."""

    is_one_plain_run: bool = False  # Whether it is sure to run once, with no condition or threshold, and to be heeded.
    paths: frozenset[str] = frozenset()  # What its runs may be given, if it may have several.
    are_hidden: bool = False  # Whether neither the text nor the tool's output can show which files a run gets.
    asks_what_changed: bool = False  # Whether the command asks git that.


class Reading(NamedTuple):
    """What following a control's command showed. Each text is empty if nothing shows it."""

    place: Place | None = None  # For a step, the line of its script.
    what_hides_a_failure: str = ""  # Why the control's tool may not fail the command.
    has_a_powerless_run: bool = False  # Whether it goes on whatever one run of that tool reports.
    tool_runs: ToolRuns = ToolRuns()
    repairs: str = ""  # Why the control's tool may repair a fault unnoticed, and what to do.
    a_repair_fails_it: bool = False  # Whether it fails if its stock fault is repaired, which then counts as a finding.
    action_command: str = ""  # If its step is an action, the command that stands for that.
    may_shuffle: bool = False  # Whether it may run its tests in a random order.
    other_tools: tuple[Checker, ...] = ()  # Those of a step that have a built-in, in the console format.
    only_others_can_fail: bool = False  # Whether no way leads from the control's tool to the step's exit code.
    why_it_may_pass: str = ""  # Why its tool may not be meant to fail on a stock fault.
    has_unheard_tools: bool = False  # Whether a tool that is not among those may fail the command.
    doubts: tuple[str, ...] = ()  # The warnings for a control that holds.
    what_stays_installed: str = ""  # The warning if it installs the planted project outside the copy.
    left_out: LeftOut | None = None


class Fixer(NamedTuple):
    """An earlier step that rewrites files."""

    label: str
    command: Command
    may_fail: bool  # Whether the job goes on if it does.


class JobState(NamedTuple):
    """How the job hands the tree to a step. A control with no step has the defaults."""

    fixers: tuple[Fixer, ...] = ()  # They run again before it.
    has_leftovers: bool = False  # Whether the gate runs in its job, where earlier steps may have left ignored files.
    made_before: frozenset[str] = frozenset()  # The paths that are known to be an earlier step's,
    made_after: frozenset[str] = frozenset()  # and those that are known to be its own or a later one's.
    moves_the_remote: bool = True  # It is false if the job's event does not start the step.
    depth: int = 0  # How deep the checkout was for it, if a fetch has deepened that since.


class Trace(NamedTuple):
    """What became of a check that is not where the manifest says. It is empty for one that is."""

    written: StepName | None = None  # If the control has followed its check, this is what the manifest still says.
    loss: str = ""  # What is gone.
    finding: str = ""  # What has taken its place, or why nothing has.
    guesses: tuple[tuple[str, StepName], ...] = ()  # The tools and steps that `init` may then try.
    init_flags: tuple[str, ...] = ()  # Those with which `init` would settle it.
    may_live_on: bool = False  # Whether CI may well still run the check, and only the manifest is stale.
    may_be_removed: bool = False  # Whether the control goes if no guess holds, and the user says so.

    @property
    def is_lost(self) -> bool:
        """Whether the check has no successor."""
        return bool(self.loss) and not self.written

    @property
    def remark(self) -> str:
        return f"{'The manifest is out of date. ' if self.written else ''}{self.loss} {self.finding}".strip()


class Control(NamedTuple):
    id: str
    expect: Expect
    checker: Checker
    checker_name: str = ""
    description: str = ""
    skip: str = ""
    plant: tuple[Edit, ...] = ()
    sweep: Sweep | None = None
    commit: bool | None = None  # It is None until the manifest, the format or the command's text says.
    finding: tuple[Matcher, ...] = ()
    probe: Probe | None = None
    origin: KeyPath = ()  # Where the control stands in the manifest.
    reading: Reading = Reading()
    job: JobState = JobState()
    trace: Trace = Trace()

    @property
    def is_planted(self) -> bool:
        return bool(self.plant or self.sweep)

    @property
    def has_a_stock_fault(self) -> bool:
        return bool(self.sweep and self.sweep.fault)

    @property
    def runs_in_a_copy(self) -> bool:
        return self.is_planted or self.checker.step is not None

    @property
    def commands(self) -> list[Command]:
        """All that one of its runs starts, in order."""
        return [*(fixer.command for fixer in self.job.fixers), self.checker.command]

    def with_command(self, command: Command) -> "Control":
        return self._replace(checker=self.checker._replace(command=command))

    def with_step(self, step: StepName) -> "Control":
        return self._replace(checker=self.checker._replace(step=step))

    def with_arguments(self, *arguments: str) -> "Control":
        return self.with_command(self.checker.command._replace(args=arguments))


class WorkspaceSettings(NamedTuple):
    """The ignored paths that the copy needs all the same."""

    copy: tuple[str, ...] = ()
    link: tuple[str, ...] = ()


class Manifest(NamedTuple):
    path: str
    text: str
    controls: tuple[Control, ...]  # In the manifest's order, with the probes last.
    workspace: WorkspaceSettings
    warnings: tuple[Problem, ...]
