"""The calls of a reusable workflow in this repository. Each call's inputs make legs of their own in its jobs.

So a control names a call as it does any leg, with a value such as `inputs.task`.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product

from verdict_gate.core import limits
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.yaml_scalars import typed
from verdict_gate.workflow.evaluator import UNKNOWN, Value, value_of
from verdict_gate.workflow.expressions import INPUTS, as_variable
from verdict_gate.workflow.matrix import Leg, leg_with
from verdict_gate.workflow.model import CALLED, CHANGE_EVENTS, Job, Trigger, Workflow, local_path


def file_called_by(job: Job) -> str:
    return local_path(job.uses).removeprefix(f"{WORKFLOWS_FOLDER}/")


def inputs_given_by(job: Job, called: Trigger, scope: Mapping[str, Value]) -> dict[str, Value]:
    """Return the `inputs` of the workflow that the job calls. `scope` has the contexts for the job's own keys."""
    given, inputs = {name.lower(): text for name, text in job.inputs.items()}, {}
    for name, declared in called.inputs.items():
        value = value_of(given.get(name.lower(), declared.default), scope)
        if declared.is_text:
            value = as_variable(value)
        inputs[name] = typed(value) if isinstance(value, str) and not declared.is_text else value
    return inputs


def with_its_calls(workflow: Workflow, others: Sequence[Workflow]) -> Workflow:
    calls = _distinct(_calls(workflow, others))
    return workflow._replace(jobs={name: _with_legs_for(calls, job) for name, job in workflow.jobs.items()})


def may_be_of(leg: Leg, inputs: Value) -> bool:
    """Whether a run with these inputs may have the leg."""
    own = {name: text for name, text in leg.texts.items() if name.startswith(f"{INPUTS}.")}
    return not leg.is_of_a_call or leg_with({INPUTS: inputs}).may_have(own)


def _calls(workflow: Workflow, others: Sequence[Workflow], depth: int = 0) -> Iterator[dict[str, Value]]:
    """Where a change starts the workflow itself, each of its inputs is empty."""
    called = workflow.triggers.get(CALLED)
    if workflow.triggers.keys() & CHANGE_EVENTS:
        yield dict.fromkeys(called.inputs if called else ())
    for caller in others if depth < limits.CALLED_WORKFLOWS else ():
        for job in caller.jobs.values():
            if called and file_called_by(job) == workflow.file:
                outer = _distinct(_calls(caller, others, depth + 1)) or [UNKNOWN]
                for inputs, leg in product(outer[: limits.LEGS], job.legs[: limits.LEGS]):
                    yield inputs_given_by(job, called, {INPUTS: inputs, "matrix": leg.values})


def _distinct(calls: Iterator[Value]) -> list[Value]:
    return list({repr(inputs): inputs for inputs in calls}.values())


def _with_legs_for(calls: Sequence[dict[str, Value]], job: Job) -> Job:
    can_take_them = all(
        leg.values is None or (isinstance(leg.values, dict) and INPUTS not in leg.values) for leg in job.legs
    )
    if not (calls and can_take_them and len(calls) * len(job.legs) <= limits.LEGS):
        return job
    legs = (
        leg_with({**(leg.values or {}), INPUTS: inputs}, is_sure=leg.is_sure) for inputs in calls for leg in job.legs
    )
    return job._replace(legs=tuple(leg._replace(is_of_a_call=True) for leg in legs))
