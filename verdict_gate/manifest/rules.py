"""The rules that span several keys of a control. Each problem's path is the key to correct."""

from collections.abc import Iterator

from verdict_gate.core.command import Command, has_placeholder
from verdict_gate.core.spec import Checker, Control, Expect, Matcher
from verdict_gate.manifest.inheritance import DEFAULTS, REPLACED_BY_STEP, Settings
from verdict_gate.manifest.keys import WITH_CONSOLE, WITH_COPY, WITH_PLANT, WITH_REPORT
from verdict_gate.manifest.values import Key, KeyProblem
from verdict_gate.reports.formats import FORMAT_KEYS, FORMATS

ADVICE_ON_ECHOED_PLANT = "Any tool might echo that, even one that broke. Expect the checker's own words."


def contradictions(control: Control, settings: Settings) -> list[KeyProblem]:
    """List what does not fit together. `settings` are the merged keys from which the control's checker was built."""
    found = (
        *(_step_problems(settings) if control.checker.step else _command_problems(control.checker.command)),
        *_format_problems(control, settings),
        *_expectation_problems(control),
    )
    return [KeyProblem((key,), message) for key, message in found]


def has_effect(key: Key, control: Control) -> bool:
    if key.applies_to == WITH_REPORT:
        return control.expect is not Expect.REFUSED
    if key.applies_to == WITH_PLANT:
        return control.is_planted
    if key.applies_to == WITH_COPY:
        return control.runs_in_a_copy
    if key.applies_to == WITH_CONSOLE:
        return control.checker.format.is_console
    return True


def _step_problems(settings: Settings) -> Iterator[tuple[str, str]]:
    for key in REPLACED_BY_STEP:
        if settings[key] != DEFAULTS.get(key, ""):
            yield key, "does not go with `step`, which takes that from the workflow. Remove one of the two."


def _command_problems(command: Command) -> Iterator[tuple[str, str]]:
    if command.shell and not isinstance(command.run, str):
        yield "shell", "needs a string `run`, since an array runs without a shell. Write the command as a string."
    if isinstance(command.run, str):
        if command.prefix:
            yield "prefix", "needs an array `run`. Write its words into the string instead."
        if command.args and not has_placeholder(command.run, "args"):
            yield "args", "would be ignored, because `run` is a string. In it, write `{args}` where the words belong."
    elif any(word != "{args}" and has_placeholder(word, "args") for word in command.run):
        yield "run", "has `{args}` inside a word. Make it a word of its own."


def _format_problems(control: Control, settings: Settings) -> Iterator[tuple[str, str]]:
    checker, chosen = control.checker, control.checker.format
    for key in FORMAT_KEYS:
        # The key would be ignored, although its author believes that it checks something.
        if settings[key] != DEFAULTS[key] and key not in chosen.keys:
            others = " and ".join(", ".join(name for name, row in FORMATS.items() if key in row.keys).rsplit(", ", 1))
            yield key, f"does not apply to the {chosen.name} format, only to {others}. Remove it, or change `format`."
    for key in chosen.required_keys:
        if not settings[key]:
            yield key, f"is required for the {chosen.name} format."
    if "pattern" in chosen.keys:
        yield from _text_problems(checker)
    if chosen.is_native and {0, 1, 2} & set(checker.exit.detected):
        yield (
            "exit",
            "may not detect with 0, 1 or 2 in the native format, where they mean a pass, a crash and a usage error. "
            "Make the checker exit 3, or set the tool's `format`.",
        )


def _text_problems(checker: Checker) -> Iterator[tuple[str, str]]:
    patterns = checker.pattern.entries if checker.pattern else ()
    if checker.levels and patterns and not any(one.level or "level" in one.regex.groupindex for one in patterns):
        yield "levels", "needs a group `level` in `pattern`. Add that group, or set `levels = []`."
    if checker.min_cases and not any("count" in regex.groupindex for regex in checker.end):
        yield "min-cases", "needs a group `count` in `end`, as text gives no other count. Add that, or remove the key."


def _message_problems(control: Control) -> Iterator[tuple[str, str]]:
    """With no pattern, the expected text is all the evidence."""
    if not _has_only_messages(control.finding):
        yield (
            "finding",
            'must be `{ message = "..." }`, a text that the command prints on this fault, since there is no `pattern`. '
            "To expect a rule or a test, name a `checker`.",
        )
    elif any(wanted.message in text for wanted in control.finding for text in _planted_texts(control)):
        yield "finding", f"has a message that is part of the plant's own text. {ADVICE_ON_ECHOED_PLANT}"


def _planted_texts(control: Control) -> list[str]:
    return [form.append for form in control.sweep.forms] if control.sweep else [edit.text for edit in control.plant]


def _has_only_messages(finding: tuple[Matcher, ...]) -> bool:
    return bool(finding) and all(wanted.texts == Matcher(message=wanted.message).texts for wanted in finding)


def _expectation_problems(control: Control) -> Iterator[tuple[str, str]]:
    checker = control.checker
    if control.expect is Expect.PASS and control.finding:
        yield "finding", 'makes no sense with `expect = "pass"`. Remove it, or expect `detected`.'
    if control.expect is Expect.DETECTED and checker.seeks_messages:
        yield from _message_problems(control)
    elif control.expect is Expect.DETECTED and not control.finding and not checker.format.is_native:
        yield "finding", "is required, or any finding would count. Give the rule's id, the test's name, or `\"*\"`."
    if control.expect is Expect.REFUSED:
        if not _has_only_messages(control.finding):
            yield "finding", 'must be `{ message = "..." }` for a refusal, or a mistyped command would count as one.'
        if checker.min_cases:
            yield "min-cases", "does not apply to a refusal, which has no report. Remove it."
    is_absolute = checker.command.cwd.startswith("/") or checker.command.cwd[1:2] == ":"
    if control.is_planted and is_absolute:
        key = "sweep" if control.sweep else "plant"
        yield "cwd", f"must be relative in a control with a `{key}`, or the checker would run outside the copy."
