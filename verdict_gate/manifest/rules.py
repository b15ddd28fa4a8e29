"""The rules that span several keys of a control. Each problem's path is the key to correct."""

from collections.abc import Iterator

from verdict_gate.core.command import Command, has_placeholder
from verdict_gate.core.spec import Control, Expect, Matcher
from verdict_gate.manifest.inheritance import Settings
from verdict_gate.manifest.keys import WITH_PLANT, WITH_REPORT
from verdict_gate.manifest.values import Key, KeyProblem
from verdict_gate.reports.formats import FORMAT_KEYS, FORMATS


def contradictions(control: Control, settings: Settings) -> list[KeyProblem]:
    """List what does not fit together. `settings` are the merged keys from which the control's checker was built."""
    found = (
        *_command_problems(control.checker.command),
        *_format_problems(control, settings),
        *_expectation_problems(control),
    )
    return [KeyProblem((key,), message) for key, message in found]


def has_effect(key: Key, control: Control) -> bool:
    if key.applies_to == WITH_REPORT:
        return control.expect is not Expect.REFUSED
    if key.applies_to == WITH_PLANT:
        return bool(control.plant)
    return True


def _command_problems(command: Command) -> Iterator[tuple[str, str]]:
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
        if settings[key] and key not in chosen.keys:
            others = " and ".join(name for name, other in FORMATS.items() if key in other.keys)
            yield key, f"does not apply to the {chosen.name} format, only to {others}. Remove it, or change `format`."
    for key in chosen.required_keys:
        if not settings[key]:
            yield key, f"is required for the {chosen.name} format."
    if checker.levels and checker.pattern and "level" not in checker.pattern.groupindex:
        yield "levels", "needs a group `level` in `pattern`. Add that group, or set `levels = []`."
    if chosen.is_native and {0, 1, 2} & set(checker.exit.detected):
        yield (
            "exit",
            "may not detect with 0, 1 or 2 in the native format, where they mean a pass, a crash and a usage error. "
            "Make the checker exit 3, or set the tool's `format`.",
        )


def _expectation_problems(control: Control) -> Iterator[tuple[str, str]]:
    checker = control.checker
    if control.expect is Expect.PASS and control.finding:
        yield "finding", 'makes no sense with `expect = "pass"`. Remove it, or expect `detected`.'
    if control.expect is Expect.DETECTED and not control.finding and not checker.format.is_native:
        yield "finding", "is required, or any finding would count. Give the rule's id, the test's name, or `\"*\"`."
    if control.expect is Expect.REFUSED:
        if not control.finding or any(wanted != Matcher(message=wanted.message) for wanted in control.finding):
            yield "finding", 'must be `{ message = "..." }` for a refusal, or a mistyped command would count as one.'
        if checker.min_cases:
            yield "min-cases", "does not apply to a refusal, which has no report. Remove it."
    is_absolute = checker.command.cwd.startswith("/") or checker.command.cwd[1:2] == ":"
    if control.plant and is_absolute:
        yield "cwd", "must be relative in a control with a `plant`, or the checker would run outside the copy."
