"""The state of one check step: whether its controls prove it, and if not, what to do."""

import re
from collections.abc import Sequence

from verdict_gate.adopt.checks import SurveyedStep
from verdict_gate.core.audit import State
from verdict_gate.core.spec import Control, Expect, StepName
from verdict_gate.core.text import first_few, quote
from verdict_gate.core.toml_text import toml_array, toml_string, toml_table
from verdict_gate.manifest.built_in import built_in_names
from verdict_gate.workflow.bypass import require_one
from verdict_gate.workflow.expressions import Contexts
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.step_script import NeedsVariable, Unprovable, step_script


def refusal_of(located: Located, control: Control | None = None) -> Unprovable | None:
    """Say why the gate would refuse to run the step. The action may yet supply the matrix's values."""
    leg = dict(control.checker.step.matrix) if control and control.checker.step else {}
    try:
        step_script(located, Contexts(leg, True, dict(control.checker.command.env) if control else {}, {}), {})
        if not control:
            require_one(located.job.steps_named(located.step.label))
    except Unprovable as refused:
        return refused
    return None


def state_of(seen: SurveyedStep, controls: Sequence[Control]) -> tuple[State, str]:
    """Return the state of a step that is not bypassed, and the reason. `controls` are those that name it."""
    refused = None if any(not control.skip for control in controls) else refusal_of(seen.located)
    if refused and (not isinstance(refused, NeedsVariable) or refused.is_secret):
        return State.UNPROVABLE, f"The step {refused}"
    negative = [control for control in controls if control.expect is Expect.DETECTED]
    active = [control for control in negative if not control.skip]
    if active and not tools_left(seen.tools, active):
        return State.COVERED, f"It is proved by {first_few(quote(control.id) for control in active)}."
    left = tools_left(seen.tools, negative)
    if negative and not left:
        skipped = next(control for control in negative if control.skip)
        return State.SKIPPED, f"The control {quote(skipped.id)} is skipped: {quote(skipped.skip)}"
    name = StepName(seen.located.workflow.file, seen.located.job.id, seen.located.step.label)
    lacking = (
        f"No control proves {first_few(map(quote, left))} in this step."
        if left
        else "No control proves this step, and its tools can't be seen."
    )
    return State.UNCOVERED, f'{lacking} Add one with `expect = "detected"` and {quote(step_entry(name))}.'


def step_entry(name: StepName) -> str:
    """Write the manifest's line that names the step."""
    values = {key: toml_string(getattr(name, key)) for key in ("workflow", "job", "name")}
    if name.matrix:
        values["matrix"] = toml_table({key: toml_string(text) for key, text in name.matrix})
    if name.allow:
        values["allow"] = toml_array(name.allow)
    return f"step = {toml_table(values)}"


def tools_left(tools: Sequence[str], controls: Sequence[Control]) -> list[str]:
    """List the tools that have no control. One control proves one tool.

    That is its built-in. A control with none proves the tool that it is named for, or else one that has no built-in,
    or else the step's only tool.
    """
    left = [tool for tool in tools if tool not in {control.checker.built_in for control in controls}]
    spare = 0
    for control in (control for control in controls if not control.checker.built_in):
        named = _tool_named_in(f"{control.id} {control.checker_name}", tools)
        left = [tool for tool in left if tool != named]
        spare += not named
    unnamed = [tool for tool in left if tool not in built_in_names() or len(tools) == 1][:spare]
    return [tool for tool in left if tool not in unnamed]


def _tool_named_in(names: str, tools: Sequence[str]) -> str:
    """The last name counts, since an id such as `coverage/sphinx` begins with its job's."""
    mentions = (found for tool in tools for found in re.finditer(rf"(?<![a-z]){re.escape(tool)}(?![a-z])", names))
    return max(((found.end(), len(found[0]), found[0]) for found in mentions), default=(0, 0, ""))[-1]
