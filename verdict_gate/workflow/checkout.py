"""Whether the code that a job has checked out, when a step starts, is the change."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from verdict_gate.core.text import quote
from verdict_gate.workflow.conditions import LegOfRun
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.evaluator import Truth, Unknown, Value, field, value_of
from verdict_gate.workflow.events import OWN_REPOSITORY, THE_BASE, THE_CHANGE
from verdict_gate.workflow.model import Located, Step
from verdict_gate.workflow.stops import Cause, Stop, entry
from verdict_gate.workflow.triggers import TARGET, Start


def checkout_stops(located: Located, position: int, leg: LegOfRun) -> list[Stop]:
    """They are certain only if each checkout follows the step or names other code."""
    workflow, job, step = located
    before = [index for index in job.checkouts if index < position]
    if before:
        running = [index for index in before if leg.step_runs(index) is not False] or before
        stops = _in_its_folder(located, {index: list(_names_other_code(located, index, leg)) for index in running})
    elif job.checkouts:
        stops = [_stop(located, job.steps[job.checkouts[0]], f"checks the code out only after {quote(step.label)}")]
    else:  # It is taken to have the usual one, but an action can do without, by asking GitHub.
        stops = list(_usual_checkout(located, step, leg.run.start)) if step.run else []
    earlier = follow_job(leg.run.repository, workflow.file, job.id)[: position + 1] if stops else []
    if any(followed.first_with_sign("fetches-other-code") for followed in earlier):
        # Where no entry could accept the stop, that script is taken for the checkout.
        return [stop._replace(is_certain=False) for stop in stops if stop.entry]
    return stops


def _in_its_folder(located: Located, by_position: Mapping[int, list[Stop]]) -> list[Stop]:
    """Choose the checkout that the step works on. Each replaces an earlier one in the same folder."""
    steps, step = located.job.steps, located.step
    folders = {posixpath.normpath(steps[index].inputs.get("path", "")): own for index, own in by_position.items()}
    start = f"{posixpath.normpath(step.working_directory)}/"
    nearest = max((one for one in folders if one == "." or start.startswith(f"{one}/")), key=len, default=None)
    # It may well work on another one that it or an earlier script names.
    texts = [*step.texts, *located.job_env.values(), *(earlier.run for earlier in steps[: located.position])]
    named = {one for one in folders if one != "." and re.search(rf"\b{re.escape(one)}\b", " ".join(texts))}
    used = [own for one, own in folders.items() if nearest in (None, one) or one in named or "${{" in start]
    if all(any(stop.is_certain for stop in own) for own in by_position.values()):
        return used[0]
    return [stop._replace(is_certain=False) for stop in min(used, key=len)]


def _usual_checkout(located: Located, checkout: Step, start: Start) -> Iterator[Stop]:
    if start.event == TARGET:
        yield _stop(located, checkout, f"gets the code of the base branch under {quote(TARGET)}")


def _names_other_code(located: Located, position: int, leg: LegOfRun) -> Iterator[Stop]:
    checkout, start = located.job.steps[position], leg.run.start
    given = {key: checkout.inputs[key] for key in ("repository", "ref") if checkout.inputs.get(key)}
    values = {key: value_of(text, leg.step_scope(position)) for key, text in given.items()}
    for key, value in values.items():
        is_the_change = _is_own_repository(value) if key == "repository" else _is_the_change(value, start)
        if not is_the_change:
            stop = _stop(located, checkout, f"checks out {quote(f'{key}: {given[key]}')}")
            yield stop._replace(is_certain=is_the_change is False, entry=entry("ref", given[key]))
    if not values.get("ref"):
        yield from _usual_checkout(located, checkout, start)


def _is_own_repository(name: Value) -> Truth:
    return (name == OWN_REPOSITORY or None) if isinstance(name, Unknown) else not name


def _is_the_change(ref: Value, start: Start) -> Truth:
    if isinstance(ref, Unknown):
        is_a_pull_requests = ref.begins == "refs/pull/" and ref.ends in ("/merge", "/head")
        return is_a_pull_requests or {THE_CHANGE.label: True, THE_BASE.label: False}.get(ref.label)
    pushed = [field(start.github, name) for name in ("ref", "ref_name")] if start.event == "push" else []
    return True if not ref or ref in pushed else None if any(isinstance(name, Unknown) for name in pushed) else False


def _stop(located: Located, checkout: Step, fact: str) -> Stop:
    return Stop(Cause.CHECKOUT, True, f"The job {quote(located.job.id)}", fact, located.workflow.place(checkout.line))
