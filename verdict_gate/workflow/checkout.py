"""Whether the code that a job has checked out, when a step starts, is the change."""

import posixpath
from collections.abc import Iterator

from verdict_gate.core.text import quote
from verdict_gate.workflow.conditions import LegOfRun, Scope
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.evaluator import Truth, Unknown, field, value_of
from verdict_gate.workflow.model import Located, Step
from verdict_gate.workflow.stops import Cause, Stop, entry
from verdict_gate.workflow.triggers import OWN_REPOSITORY, THE_BASE, THE_CHANGE, Start

_TARGET = "pull_request_target"


def checkout_stops(located: Located, position: int, leg: LegOfRun) -> Iterator[Stop]:
    """Yield at most one. It is certain only if each checkout follows the step or names other code."""
    workflow, job, step = located
    subject, checkouts = f"The job {quote(job.id)}", job.checkouts
    before = [index for index in checkouts if index < position]
    if checkouts and not before:
        fact = f"checks the code out only after the step {quote(step.label)}"
        stops = [Stop(Cause.CHECKOUT, True, subject, fact, workflow.place(job.steps[checkouts[0]].line))]
    elif not checkouts:
        # It is taken to have the usual one, but an action can do without, by asking GitHub.
        stops = list(_usual_checkout(located, step, leg.run.start)) if step.run else []
    else:
        running = [index for index in before if leg.step_runs(index) is not False] or before
        stops = _what_is_left({index: next(_names_other_code(located, index, leg), None) for index in running}, located)
    for stop in stops[:1]:
        if not _may_fetch_code(located, position, leg):
            yield stop
        elif stop.entry:  # Otherwise that script is taken for the checkout.
            yield stop._replace(is_certain=False)


def _what_is_left(by_position: dict[int, Stop | None], located: Located) -> list[Stop]:
    """A checkout replaces an earlier one in the same folder."""
    folders = {posixpath.normpath(located.job.steps[index].inputs.get("path", "")): index for index in by_position}
    stops = [stop for index in folders.values() if (stop := by_position[index])]
    is_certain = all(stop and stop.is_certain for stop in by_position.values())
    stops.sort(key=lambda stop: stop.is_certain)
    return [stop._replace(is_certain=is_certain) for stop in stops] if len(stops) == len(folders) else []


def _usual_checkout(located: Located, checkout: Step, start: Start) -> Iterator[Stop]:
    if start.event == _TARGET:
        fact = f"gets the code of the base branch under {quote(_TARGET)}"
        place = located.workflow.place(checkout.line)
        yield Stop(Cause.CHECKOUT, True, f"The job {quote(located.job.id)}", fact, place)


def _names_other_code(located: Located, position: int, leg: LegOfRun) -> Iterator[Stop]:
    checkout, start = located.job.steps[position], leg.run.start
    given = {key: checkout.inputs[key] for key in ("repository", "ref") if checkout.inputs.get(key)}
    scope = leg.step_scope(position) if given else {}
    for key, text in given.items():
        is_the_change = _is_own_repository(text, scope) if key == "repository" else _is_the_change(text, scope, start)
        if not is_the_change:
            fact, place = f"checks out {quote(f'{key}: {text}')}", located.workflow.place(checkout.line)
            yield Stop(
                Cause.CHECKOUT,
                is_the_change is False,
                f"The job {quote(located.job.id)}",
                fact,
                place,
                entry("ref", text),
            )
    if not value_of(given.get("ref", ""), scope):
        yield from _usual_checkout(located, checkout, start)


def _is_own_repository(text: str, scope: Scope) -> Truth:
    repository = value_of(text, scope)
    return (repository == OWN_REPOSITORY or None) if isinstance(repository, Unknown) else not repository


def _is_the_change(text: str, scope: Scope, start: Start) -> Truth:
    ref = value_of(text, scope)
    if isinstance(ref, Unknown):
        is_a_pull_requests = ref.begins == "refs/pull/" and ref.ends in ("/merge", "/head") and ref.label == ""
        return is_a_pull_requests or {THE_CHANGE.label: True, THE_BASE.label: False}.get(ref.label)
    if not ref:
        return True
    if start.event != "push":
        return False
    own = [field(start.github, name) for name in ("ref", "ref_name")]
    if any(isinstance(name, Unknown) for name in own):
        return None
    # The name of the pushed branch is the change, but spelt out it is not that of another branch.
    return ref in own and (None if start.is_for_any_branch and "${{" not in text else True)


def _may_fetch_code(located: Located, position: int, leg: LegOfRun) -> bool:
    followed = follow_job(leg.run.repository, located.workflow.file, located.job.id)[: position + 1]
    return any(one.first_with_sign("fetches-other-code") for one in followed)
