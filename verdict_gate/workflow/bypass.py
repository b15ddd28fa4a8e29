"""What in a workflow keeps CI green although a step's check would fail. None of it needs a run."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain

from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import StepName
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.workflow.expressions import bare
from verdict_gate.workflow.matrix import Leg, describe, legs_of, may_be
from verdict_gate.workflow.model import Job, Located, Workflow, WorkflowKey

_HARMLESS = {"if": ("", "true", "always()", "success()", "!cancelled()"), "continue-on-error": ("", "false")}

_NUMBER = r"\d+(?:\.\d+)?"
_VALUE = r"(?P<name>matrix\.[\w.-]+|runner\.os)"
_COMPARISON = rf"{_VALUE}\s*(?P<operator>[!=]=)\s*(?:'(?P<text>[^']*)'|(?P<number>{_NUMBER})|(?P<flag>true|false))"
_CALL = rf"(?P<negated>!?)\s*(?P<function>startswith|contains)\(\s*{_VALUE}\s*,\s*'(?P<text>[^']*)'\s*\)"
_ALONE = rf"(?P<negated>!?)\s*{_VALUE}"
_GROUP = r"(?<!\w)\("
_FLAGS = {"true": True, "false": False}


def what_bypasses(located: Located, name: StepName) -> Problem | None:
    """Find the first cause for which a failure of the step would not fail CI."""
    legs = legs_of(located.job.matrix)
    matching = [leg for leg in legs or () if may_be(leg, dict(name.matrix))]
    if legs is not None and not matching:
        return _leg_is_gone(located, dict(name.matrix), legs)
    causes = chain(
        _on_no_leg(located),
        conditions_not_allowed(located, name.allow),
        _always_soft(located, matching),
        _lacking_trigger(located.workflow),
    )
    return next(causes, None)


def conditions_not_allowed(
    located: Located, allowed: Collection[str], keeps: Callable[[WorkflowKey], bool] = bool
) -> Iterator[Problem]:
    for owner, condition in conditions_that_may_bypass(located):
        if keeps(condition) and bare(condition.text) not in map(bare, allowed):
            yield Problem(f"{owner} has {_explain(condition)}", located.workflow.place(condition.line))


def conditions_that_may_bypass(located: Located) -> Iterator[tuple[str, WorkflowKey]]:
    """Yield each `if` and `continue-on-error` that may keep CI green, after the words for what has it.

    A job is also skipped with one that it needs.
    """
    workflow, job, step = located
    owners = [(f"The {located.title}", step.conditions), (f"The job {quote(job.id)}", job.conditions)]
    for needed in () if runs_after_a_failure(job) else workflow.needed_by(job):
        conditions = tuple(condition for condition in needed.conditions if condition.key == "if")
        owners.append((f"The job {quote(job.id)} needs {quote(needed.id)}, which", conditions))
    for owner, conditions in owners:
        yield from ((owner, condition) for condition in conditions if not is_harmless(condition))


def _on_no_leg(located: Located) -> Iterator[Problem]:
    """Even an allowed `if: matrix.python == '3.9'` must be true on some leg."""
    legs = legs_of(located.job.matrix)
    for key, text, line in located.step.conditions:
        if key == "if" and _truth_on_all(legs or (), text) is False:
            message = f"On each leg, {quote(f'if: {text.strip()}')} is false, so the {located.title} never runs."
            yield Problem(f"{message} Correct that line or the matrix.", located.workflow.place(line))


def _always_soft(located: Located, legs: Sequence[Leg]) -> Iterator[Problem]:
    """Even an allowed `continue-on-error: ${{ matrix.experimental }}` must be false on a leg that is proved."""
    for key, text, line in (*located.step.conditions, *located.job.conditions):
        if key != "if" and _truth_on_all(legs, text):
            message = f"On the control's leg, {quote(f'{key}: {text}')} is true, so the {located.title} fails nothing."
            yield Problem(f"{message} Prove a leg on which it is false, or remove it.", located.workflow.place(line))


def _truth_on_all(legs: Sequence[Leg], condition: str) -> bool | None:
    """Say what the legs agree on. A condition that is not about the matrix is left to `allow`."""
    truths = {truth_on(leg, condition) for leg in legs}
    return truths.pop() if len(truths) == 1 and any(legs) and "matrix." in condition.lower() else None


def _lacking_trigger(workflow: Workflow) -> Iterator[Problem]:
    if not set(workflow.triggers) - {"workflow_dispatch"}:
        starts = "starts only by hand (`workflow_dispatch`)" if workflow.triggers else "has no trigger"
        message = f"The workflow {quote(workflow.file)} {starts}, so no change runs its checks."
        yield Problem(f"{message} Add a trigger such as `pull_request`.", workflow.place(workflow.triggers_line))


def _leg_is_gone(located: Located, wanted: Leg, legs: Sequence[Leg]) -> Problem:
    workflow, job, _ = located
    gone = f"The job {quote(job.id)} no longer has {f'the leg {quote(describe(wanted))}' if wanted else 'any leg'}."
    left = (describe({key: leg[key] for key in wanted if key in leg}) for leg in legs)
    listed = first_few(map(quote, filter(None, left)))
    message = sentences(gone, restore_or_correct("matrix"), listed and f"The matrix has {listed}.")
    return Problem(message, workflow.place(job.matrix_line))


def runs_after_a_failure(job: Job) -> bool:
    conditions = "".join(condition.text.lower() for condition in job.conditions if condition.key == "if")
    return any(function in conditions for function in ("always(", "cancelled(", "failure("))


def is_never_true(condition: WorkflowKey) -> bool:
    """Whether it is an `if` that switches its step off, as `false` does, also before `&&`."""
    return condition.key == "if" and bool(re.fullmatch(r"(?i)(?:false|0)(?:\s*&&[^|]*)?", bare(condition.text)))


def is_always_soft(condition: WorkflowKey) -> bool:
    return condition.key == "continue-on-error" and bare(condition.text).lower() == "true"


def is_harmless(condition: WorkflowKey) -> bool:
    return bare(condition.text).lower().replace(" ", "") in _HARMLESS[condition.key]


def _explain(condition: WorkflowKey) -> str:
    line = quote(f"{condition.key}: {condition.text.strip()}")
    if is_never_true(condition):
        return f"{line}, so it never runs. Remove that line."
    if is_always_soft(condition):
        return f"{line}, so its failure fails nothing. Remove that line."
    effect = "it is skipped when that is false" if condition.key == "if" else "it can't fail when that is true"
    return f"{line}, so {effect}. Remove it, or accept it by adding {quote(bare(condition.text))} to `step.allow`."


def restore_or_correct(key: str) -> str:
    return f"Restore it, or correct `step.{key}` in the manifest."


def truth_on(leg: Leg, condition: str, system: str = "") -> bool | None:
    """The result is None if the leg does not decide it. `system` is the value of `runner.os`, if that is known."""
    text = bare(condition).lower()
    if re.search(_GROUP, text):
        return None
    values = {f"matrix.{name}": value.lower() for name, value in leg.items()} | {"runner.os": system.lower()}
    choices = [[_truth_of(term.strip(), values) for term in choice.split("&&")] for choice in text.split("||")]
    if any(map(all, choices)):
        return True
    return False if all(False in terms for terms in choices) else None


def _truth_of(term: str, values: Mapping[str, str]) -> bool | None:
    found = re.fullmatch(_COMPARISON, term) or re.fullmatch(_CALL, term) or re.fullmatch(_ALONE, term)
    if not found:
        return _FLAGS.get(term)
    name, value = found["name"], values.get(found["name"], "")
    if any("${{" in text and f"{name}.".startswith(f"{other}.") for other, text in values.items()):
        return None  # An expression makes this value, or the table that holds it.
    # A list or a table has no one text.
    if any(other.startswith(f"{name}.") for other in values) or (name == "runner.os" and not value):
        return None
    if "operator" in found.groupdict():
        is_equal = _is_equal(value, found)
        return None if is_equal is None else is_equal == (found["operator"] == "==")
    if "function" in found.groupdict():
        holds = value.startswith(found["text"]) if found["function"] == "startswith" else found["text"] in value
    else:
        holds = value not in ("", "false", "0")
    return holds != bool(found["negated"])


def _is_equal(value: str, comparison: re.Match[str]) -> bool | None:
    """The runner compares values of different types as numbers, but a leg has lost its values' types."""
    other = comparison["number"] or comparison["flag"] or comparison["text"]
    if value == other:
        return True
    if comparison["text"] is None:
        return _as_number(value) == _as_number(other)
    return None if _as_number(value) == _as_number(other) else False


def _as_number(text: str) -> float:
    return float(text if re.fullmatch(_NUMBER, text) else {"": 0, **_FLAGS}.get(text, "nan"))
