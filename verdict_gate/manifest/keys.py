"""The manifest's keys, as data. Loading and the JSON Schema both read these tables.

The rules that span several keys are in rules.py.
"""

import posixpath
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.spec import NATIVE_EXIT_CODES, CheckerExitCodes, Edit, EditKind, Expect, Matcher, StepName
from verdict_gate.manifest.value_types import (
    COMMAND,
    END,
    GLOB,
    GLOB_INSIDE,
    LEG,
    PATH,
    PATH_INSIDE,
    PATTERN,
    PROGRAM,
    REPORT,
    SECONDS,
    SHELL,
    SKIP_REASON,
    VARIABLES,
    WORDS,
    WORKFLOW_FILE,
    clearable,
)
from verdict_gate.manifest.values import (
    ANY_TABLE,
    BOOLEAN,
    TEXT,
    TEXT_OR_EMPTY,
    Invalid,
    Key,
    Keys,
    Type,
    array,
    by_name,
    choice,
    integer,
    mapping,
    member_of,
    one_or_more,
    table,
)
from verdict_gate.reports.formats import FORMATS

# The values of `Key.applies_to`. A warning completes the sentence "It applies only to ..." with them.
WITH_REPORT = "a control that reads a report, and a refusal has none"
WITH_PLANT = "a control with a `plant` or a `sweep`"
WITH_COPY = "a control with a `plant`, a `sweep` or a `step`"
WITH_CONSOLE = 'a control with `format = "console"`'

MATCHER_KEYS = by_name(
    Key("id", TEXT, "A glob for the rule's id or the test's name."),
    Key("file", GLOB.then(posixpath.normpath), "A glob for the file, from the working directory."),
    Key("type", TEXT, "A glob for a test failure's type, such as KeyError."),
    Key("message", TEXT, "Text that the message must contain."),
    Key("body", TEXT, "Text that the failure's body, the test's output or the whole line must contain."),
)
_MATCHER_TABLE = table(MATCHER_KEYS).then(lambda given: Matcher(**given), minProperties=1)


def _matcher(value: object) -> Any:
    if isinstance(value, str):
        return Matcher(id=TEXT.parse(value))
    if not isinstance(value, dict) or not value:
        raise Invalid("must be an id, or a table with `id`, `file`, `type`, `message` or `body`.")
    return _MATCHER_TABLE.parse(value)


_MATCHER = Type(_matcher, {"title": "matcher", "anyOf": [TEXT.json_schema, _MATCHER_TABLE.json_schema]})
_MATCHERS = one_or_more(_MATCHER, may_be_empty=True)

EDIT_KEYS = by_name(
    Key("file", PATH_INSIDE, "The file to change, from the working directory."),
    Key("replace", TEXT_OR_EMPTY, "Text that occurs exactly once in the file."),
    Key("with", TEXT_OR_EMPTY, "The text that takes the place of `replace`."),
    Key("append", TEXT_OR_EMPTY, "Text to add at the end of the file, on a new line."),
    Key("write", TEXT_OR_EMPTY, "The whole content of a new or an overwritten file."),
    Key("delete", BOOLEAN, "With true, the file is removed."),
    Key("patch", PATH, "The path of a unified diff to apply."),
)
_EDIT_FORMS = {
    EditKind.REPLACE: ("file", "replace", "with"),
    EditKind.APPEND: ("file", "append"),
    EditKind.WRITE: ("file", "write"),
    EditKind.DELETE: ("file", "delete"),
    EditKind.PATCH: ("patch",),
}


def _edit(given: dict[str, Any]) -> Edit:
    kind = next((kind for kind, names in _EDIT_FORMS.items() if set(names) == set(given)), None)
    if kind is EditKind.REPLACE and given["replace"]:
        return Edit(kind, given["file"], text=given["with"], old_text=given["replace"])
    if kind is EditKind.APPEND or kind is EditKind.WRITE:
        return Edit(kind, given["file"], text=given[kind])
    if kind is EditKind.DELETE and given["delete"]:
        return Edit(kind, given["file"])
    if kind is EditKind.PATCH:
        return Edit(kind, given["patch"])
    raise Invalid(
        "is not one edit. Give `patch` alone, or `file` with one of these: "
        "`replace` and `with`, `append`, `write`, or `delete = true`."
    )


_EDIT = table(EDIT_KEYS).then(
    _edit, title="edit", anyOf=[{"required": names, "maxProperties": len(names)} for names in _EDIT_FORMS.values()]
)

SWEEP_KEYS = by_name(
    Key("files", one_or_more(GLOB_INSIDE), "Globs of the files to plant. The default is the built-in's."),
    Key("except", one_or_more(GLOB_INSIDE, may_be_empty=True), "Globs of files that the check is not meant to see."),
    Key("fault", TEXT, "The name of one of the built-in's stock faults. The default is its first."),
    Key("append", TEXT, "Your own fault. In it and in `finding`, {n} becomes a number for each file."),
)
_SWEEP_TABLE = table(SWEEP_KEYS)


def _sweep(value: object) -> Any:
    if value is not True and not isinstance(value, dict):
        raise Invalid("must be `true`, or a table with `files`, `except`, `fault` or `append`.")
    return {} if value is True else _SWEEP_TABLE.parse(value)


_SWEEP = Type(_sweep, {"title": "sweep", "anyOf": [{"const": True}, _SWEEP_TABLE.json_schema]})

_CODES = one_or_more(integer(0, 2**32 - 1), may_be_empty=True)
EXIT_KEYS = by_name(
    Key("pass", _CODES, "The exit codes of a pass.", default=NATIVE_EXIT_CODES.passing),
    Key("detected", _CODES, "The exit codes of a detection.", default=NATIVE_EXIT_CODES.detected),
    Key("usage", _CODES, "The exit codes of a usage error.", default=NATIVE_EXIT_CODES.usage),
)


def _exit_codes(given: dict[str, tuple[int, ...]]) -> CheckerExitCodes:
    passing, detected = given.get("pass", NATIVE_EXIT_CODES.passing), given.get("detected", NATIVE_EXIT_CODES.detected)
    # The default usage code gives way if the tool uses that code for something else.
    usage = given.get("usage", tuple(code for code in NATIVE_EXIT_CODES.usage if code not in passing + detected))
    if not passing or not detected:
        raise Invalid("needs at least one `pass` code and one `detected` code.")
    if shared := set(usage) & set(passing + detected):
        raise Invalid(f"lists {min(shared)} as a usage code and also as a pass or detection code. Remove one of them.")
    return CheckerExitCodes(passing, detected, usage)


STEP_KEYS = by_name(
    Key("workflow", WORKFLOW_FILE, "The name of a file in .github/workflows.", required=True),
    Key("job", TEXT, "The job's id.", required=True),
    Key("name", TEXT, "The step's id, else its name as written, else its script's first line.", required=True),
    Key("matrix", LEG, "The values of the matrix leg to prove."),
    Key(
        "allow",
        one_or_more(TEXT, may_be_empty=True),
        "What you accept: a condition, an event, a branch, a ref, a command that reaches outside the copy, or a rule.",
    ),
)
_STEP = table(STEP_KEYS).then(lambda given: StepName(**given), title="step")

_COMMAND_KEYS = by_name(
    Key("run", COMMAND, "The command. An array runs without a shell, and a string runs under bash -e."),
    Key("shell", SHELL, "For a string `run`, the shell, as a workflow's step names it.", default=""),
    Key("step", _STEP, "The workflow's step to run, in place of run, prefix, args, cwd and shell."),
    Key("prefix", WORDS, 'Words to put before an array `run`, such as ["uv", "run"].', default=[]),
    Key("args", WORDS, "Words to put at {args}, or at the end of an array `run`.", default=[]),
    Key("env", VARIABLES, "Variables to add to the environment.", default={}),
    Key("cwd", PATH, "The folder to run in.", default="."),
    Key("timeout", SECONDS, "The seconds after which the command is stopped.", default=600),
    Key("python-path", array(PATH), "Folders of the copy to put first on PYTHONPATH.", [], applies_to=WITH_COPY),
)
_REPORT_KEYS = (
    Key("report", REPORT, "For a tool that can't take {report}: stdout, stderr, output, a path or a glob.", default=""),
    Key("format", choice(FORMATS), "The report's format.", default="native"),
    Key("exit", table(EXIT_KEYS).then(_exit_codes, title="exit"), "What the exit codes mean.", default={}),
    Key("pattern", PATTERN, "For text, a regular expression for each line, or a list for the whole text.", default=""),
    Key("end", END, "For text, a regular expression for the closing line, with an optional group count.", default=""),
    Key("examined", clearable(TEXT, ""), "For SARIF, the path of a number that is 0 if nothing was examined.", ""),
    Key("levels", one_or_more(TEXT.then(str.lower), may_be_empty=True), "The levels that fail CI. Empty is all.", []),
    Key("assertions", _MATCHERS, "For tests, the failures that are real assertions. Empty is all.", default=[]),
    Key("errors", _MATCHERS, "The findings that mean that the checker could not check something.", default=[]),
    Key("notes", _MATCHERS, "The findings and errors that never fail CI.", default=[]),
    Key("min-cases", integer(0, 10**9), "At least this many cases must be clean or findings.", default=0),
    Key("strict", BOOLEAN, "Whether an error beside a detection breaks the control.", default=False),
)


def _outside_git(path: str) -> str:
    if ".git" in path.lower().split("/"):
        raise Invalid("names `.git`, which every run gets anew. Remove that entry.")
    return path


_KEPT = PATH_INSIDE.then(_outside_git)
_REPLACED_IN_CONSOLE = ("run", "pattern", "end", "levels", "errors", "assertions", "notes")
CONSOLE_KEYS = by_name(
    *(
        key._replace(default=None)
        for key in (*_COMMAND_KEYS.values(), *_REPORT_KEYS)
        if key.name in _REPLACED_IN_CONSOLE
    )
)
CHECKER_KEYS = _COMMAND_KEYS | by_name(
    *(key._replace(applies_to=WITH_REPORT) for key in _REPORT_KEYS),
    Key("console", table(CONSOLE_KEYS), "Keys that replace these in the console format.", applies_to=WITH_CONSOLE),
    Key("repeat", integer(1, limits.REPEATS), "How many times to run. All runs must agree.", default=1),
    Key(
        "keep",
        one_or_more(_KEPT, may_be_empty=True),
        "Build folders that survive the baseline.",
        [],
        applies_to=WITH_PLANT,
    ),
)

# The schema completes the names of the built-ins wherever it finds this title.
CHECKER_NAME = TEXT.then(str, title="checker-name")
CHECKER_TABLE_KEYS = by_name(Key("extends", CHECKER_NAME, "The checker whose keys this one inherits.")) | CHECKER_KEYS

CONTROL_KEYS = by_name(
    Key("id", TEXT, "The control's unique name.", required=True),
    Key("expect", member_of(Expect), "The verdict that the control needs. Only a skipped one may leave it out."),
    Key("checker", CHECKER_NAME, "The name of a [checker.NAME] table or of a built-in."),
    Key("finding", one_or_more(_MATCHER), "What the checker must report. Every matcher of a list must match."),
    Key("plant", one_or_more(_EDIT), "The fault to put into a copy of the tree, as one edit or a list."),
    Key("sweep", _SWEEP, "A fault to put into every file of a copy, to name the files that the check can't see."),
    Key("commit", BOOLEAN, "Whether the plant is committed in the copy, or only staged.", applies_to=WITH_PLANT),
    Key("description", TEXT_OR_EMPTY, "Text that is shown when the control fails."),
    Key("skip", SKIP_REASON, "A reason not to run the control."),
    *CHECKER_KEYS.values(),
)


def _misplaced(name: str, owner: str) -> Key:
    def refuse(_value: object) -> None:
        raise Invalid(f"belongs in `{owner}`. Write `{owner}.{name}`, or put it between the braces of `{owner}`.")

    return Key(name, Type(refuse, {}))


# These are easily pasted into the control itself.
MISPLACED_KEYS = by_name(
    *(_misplaced(name, "sweep") for name in SWEEP_KEYS), _misplaced("allow", "step"), _misplaced("matrix", "step")
)

PROBE_KEYS = by_name(
    Key("id", TEXT, "The name that the ids of the probes begin with.", required=True),
    Key("run", PROGRAM, "The program, with any fixed arguments. It runs without a shell.", required=True),
    CHECKER_KEYS["env"],
    CHECKER_KEYS["timeout"]._replace(default=10),
    Key("help", one_or_more(TEXT), "The arguments that make the program print its help.", default=["--help"]),
    Key("flags", one_or_more(TEXT), "The flags to give without their value. By default the gate picks one."),
    Key("skip", mapping(SKIP_REASON), "The probes to leave out, each with its reason.", default={}),
)

WORKSPACE_KEYS = by_name(
    Key("copy", array(GLOB_INSIDE), "Ignored paths to add to the copy, or globs of them."),
    Key("link", array(PATH_INSIDE), "Ignored paths that the copy shares with your tree, through a link."),
)


def _entries(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise Invalid("must be an array of tables. Write its header in double square brackets.")
    if len(value) > limits.CONTROLS:
        raise Invalid(f"has more than {limits.CONTROLS:,} entries. Split the manifest.")
    return value


def _array_of_tables(keys: Keys) -> Type:
    return Type(_entries, array(table(keys)).json_schema)


# The entries of `checker`, `control` and `probe` are parsed later, one by one, so that a bad one hides no other.
TOP_KEYS = by_name(
    Key("$schema", TEXT, "The path or URL of the JSON Schema, for an editor. The gate does not read it."),
    Key("checker", Type(ANY_TABLE.parse, mapping(table(CHECKER_TABLE_KEYS)).json_schema), "Checkers, by name."),
    Key("control", _array_of_tables(CONTROL_KEYS), "Clean input that must pass, and faults that must be detected."),
    Key("probe", _array_of_tables(PROBE_KEYS), "Command lines to probe for errors that exit 0."),
    Key("workspace", table(WORKSPACE_KEYS), "The ignored paths that the copy needs."),
)
