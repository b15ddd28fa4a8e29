"""Whether the code that a job has checked out, when a step starts, is the change."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.conditions import LegOfRun
from verdict_gate.workflow.contents import follow_job, local_action
from verdict_gate.workflow.evaluator import Truth, Unknown, Value, field, value_of
from verdict_gate.workflow.events import OWN_REPOSITORY, THE_BASE, THE_CHANGE
from verdict_gate.workflow.model import TARGET, Located, Step
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause, Stop, entry
from verdict_gate.workflow.triggers import Start


class _Checkout(NamedTuple):
    """One that is inside a local action, or is made by git, stands for the action's step that does the same."""

    position: int
    step: Step
    action_inputs: Mapping[str, str] | None = None  # Those of the local action that holds it.


def checkout_stops(located: Located, position: int, leg: LegOfRun) -> list[Stop]:
    """They are certain only if each checkout follows the step or names other code."""
    workflow, job, step = located
    checkouts, moves = _checkouts_in(leg.run.repository, workflow.file, job.id)
    # A later move by git may well come back to the change.
    last_move = next((move for index, move in reversed(moves.items()) if index < position), None)
    before = [
        one
        for one in checkouts
        if one.position < position or (one.position == position and one.action_inputs is not None)
    ]
    if before or last_move:
        running = [one for one in before if leg.step_runs(one.position) is not False] or before
        made = sorted([*running, *filter(None, [last_move])], key=lambda one: one.position)
        stops = _in_its_folder(located, [(one.step, list(_names_other_code(located, one, leg))) for one in made])
    elif checkouts:
        stops = [_stop(located, checkouts[0].step, f"checks the code out only after {quote(step.label)}")]
    else:  # It is taken to have the usual one, but an action can do without, by asking GitHub.
        stops = list(_usual_checkout(located, step, leg.run.start)) if step.run else []
    if any(index <= position for index in moves):
        # Where no entry could accept the stop, that script is taken for the checkout.
        return [stop._replace(is_certain=False) for stop in stops if stop.entry]
    return stops


@lru_cache(maxsize=1024)
def _checkouts_in(
    repository: Repository, file: str, job_id: str
) -> tuple[list[_Checkout], dict[int, _Checkout | None]]:
    """List the job's checkouts. Then, for each step that moves with git, give a checkout if it ends on the base."""
    (_, job), signs = repository.job(file, job_id), catalog().signs
    checkouts, moves = [], dict[int, _Checkout | None]()
    for position, (step, followed) in enumerate(zip(job.steps, follow_job(repository, file, job_id), strict=True)):
        inner, defaults = local_action(step, repository)
        checkouts += [_Checkout(position, step)] if step.is_a_checkout else []
        for own in (own for own in inner if own.is_a_checkout):
            checkouts.append(_Checkout(position, own._replace(line=step.line), {**defaults, **step.inputs}))
        # In a folder that the repository lacks, git most likely works on a clone of another.
        is_elsewhere = any(found.call.words[0] in ("cd", "pushd") for found in followed.commands)
        for found in followed.commands:
            if "fetches-other-code" in (names := signs.names_for(found.call.words)):
                alike = step._replace(inputs={"ref": found.call.words[-1], "path": found.task.folder})
                is_here = not is_elsewhere and bool(repository.names_in(found.task.folder))
                moves[position] = _Checkout(position, alike) if is_here and "goes-to-the-base" in names else None
    return checkouts, moves


def _in_its_folder(located: Located, made: Sequence[tuple[Step, list[Stop]]]) -> list[Stop]:
    """Choose the checkout that the step works on. Each replaces an earlier one in the same folder."""
    steps, step = located.job.steps, located.step
    folders = {posixpath.normpath(checkout.inputs.get("path", "")): own for checkout, own in made}
    start = f"{posixpath.normpath(step.working_directory)}/"
    nearest = max((one for one in folders if one == "." or start.startswith(f"{one}/")), key=len, default=None)
    # It may well work on another one that it or an earlier script names.
    texts = [*step.texts, *located.job_env.values(), *(earlier.run for earlier in steps[: located.position])]
    named = {one for one in folders if one != "." and re.search(rf"\b{re.escape(one)}\b", " ".join(texts))}
    used = [own for one, own in folders.items() if nearest in (None, one) or one in named or "${{" in start]
    if all(any(stop.is_certain for stop in own) for _, own in made):
        return used[0]
    return [stop._replace(is_certain=False) for stop in min(used, key=len)]


def _usual_checkout(located: Located, checkout: Step, start: Start) -> Iterator[Stop]:
    if start.event == TARGET:
        yield _stop(located, checkout, f"gets the code of the base branch under {quote(TARGET)}")


def _names_other_code(located: Located, made: _Checkout, leg: LegOfRun) -> Iterator[Stop]:
    checkout, start = made.step, leg.run.start
    given = {key: checkout.inputs[key] for key in ("repository", "ref") if checkout.inputs.get(key)}
    scope = leg.step_scope(made.position) if given else {}
    if given and made.action_inputs is not None:
        scope = {**scope, "inputs": {name: value_of(text, scope) for name, text in made.action_inputs.items()}}
    values = {key: value_of(text, scope) for key, text in given.items()}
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
