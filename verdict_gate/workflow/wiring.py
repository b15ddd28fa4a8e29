"""The one question: when a change is pushed, does this step run on it, and does its failure fail that run?

It is asked for each way in which a run can start. triggers.py, conditions.py and checkout.py each name what may stop
such a way, and this module weighs their stops against a control's `allow`. Nothing is run.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache, partial
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.problem import Problem
from verdict_gate.core.text import first_few, quote
from verdict_gate.workflow.checkout import checkout_stops
from verdict_gate.workflow.conditions import LegOfRun, Run
from verdict_gate.workflow.evaluator import Value
from verdict_gate.workflow.matrix import Leg, once_for_alike
from verdict_gate.workflow.model import Job, Located, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause, Stop, adding, entries_of
from verdict_gate.workflow.triggers import (
    BY_HAND,
    CALLED,
    PULL_REQUESTS,
    Occasion,
    PathFilter,
    no_change_event,
    starts_of,
)

# For each cause: what it surely does, what it may do, and the mend.
_WORDS = {
    Cause.TRIGGER: ("no change starts it", "a change may not start it", "Correct the trigger"),
    Cause.CONDITION: ("it never runs", "it is skipped when that is false", "Correct or remove that line"),
    Cause.CONTINUE_ON_ERROR: ("its failure fails nothing", "its failure may fail nothing", "Remove that line"),
    Cause.CHECKOUT: ("the step does not test the change", "the step may not test the change", "Check that out first"),
}


class Answer(IntEnum):
    NO = 0
    UNKNOWN = 1  # Also if it is yes on only some of the events.
    YES = 2


class Obstacle(NamedTuple):
    stop: Stop
    events: tuple[str, ...] = ()  # If it is certain on only some events, these are they.


class Wiring(NamedTuple):
    answer: Answer  # What `allow` accepts is out of the way here.
    by_event: Mapping[str, Answer]  # For each event that starts the workflow.
    obstacles: tuple[Obstacle, ...] = ()
    filters: tuple[PathFilter, ...] = ()  # A changed file must pass one of these, unless there are none.
    otherwise: tuple[str, ...] = ()  # If the step runs on another occasion, these entries of `allow` accept that.

    @property
    def problem(self) -> Problem | None:
        return self.explain(self.obstacles[0]) if self.obstacles else None

    def leaves_out(self, path: str) -> bool:
        """Whether a change to this file alone does not start the step."""
        return bool(self.filters) and not any(one.filter.admits(path) for one in self.filters)

    def explain(self, obstacle: Obstacle) -> Problem:
        stop, events = obstacle
        surely, maybe, mend = _WORDS[stop.cause]
        effect = surely if stop.is_certain else maybe
        if events:
            effect = f"on {first_few(map(quote, events))} {effect}"
        elif stop.cause is Cause.CONDITION and stop.is_certain:
            effect += " for a change"
        if stop.is_certain and "matrix." in stop.entry:
            mend += ", or let `step.matrix` name another leg"
        if stop.cause is Cause.CHECKOUT and "pull_request_target" in self.by_event:
            mend = "Move the check to another workflow, since here the change would run with your secrets"
        # No entry accepts a condition that is certain on every event.
        is_in_vain = self.answer is Answer.NO and stop.cause in (Cause.CONDITION, Cause.CONTINUE_ON_ERROR)
        entries = (stop.entry,) if stop.entry and not is_in_vain else self.otherwise
        accept = f"accept it by {adding(*entries)}" if entries else "give the control a `skip` that says why"
        return Problem(f"{stop.subject} {stop.fact}, so {effect}. {mend}. If it is meant so, {accept}.", stop.place)


def ask(located: Located, legs: Sequence[Leg], repository: Repository, allow: Collection[str] = ()) -> Wiring:
    """Yes on one of the legs is enough, and so is yes on an occasion that `allow` names."""
    entries = entries_of(allow)
    question = _Question(located, legs, repository, frozenset(entries))
    named = [Occasion(event=text[4:]) for text in entries if text.startswith("on: ")]
    named += [Occasion(branch=text[8:]) for text in entries if text.startswith("branch: ")]
    answers = [question.answer(occasion) for occasion in (Occasion(), *named)]
    best = max(answers, key=lambda wiring: wiring.answer)
    if best.answer is Answer.YES:
        filters = [wiring.filters for wiring in answers if wiring.answer is Answer.YES]
        best = best._replace(filters=sum(filters, ()) if all(filters) else ())
    is_settled = not best.filters and all(one.stop.entry for one in best.obstacles) and best.answer is not Answer.NO
    return best if is_settled else best._replace(otherwise=question.another_occasion())


def may_run_after_a_failure(located: Located, repository: Repository) -> bool:
    question = _Question(located, located.job.legs, repository, frozenset())
    return question.answer(Occasion(all_else_passes=False)).answer is not Answer.NO


def a_pull_request_may_start(workflow: Workflow, job: Job, repository: Repository) -> bool:
    return any(
        run.start.event in PULL_REQUESTS
        and run.job_runs(job) is not False
        and not any(stop.is_certain for stop in run.start.stops)
        for run in _runs_of(repository, workflow.file, Occasion())
    )


class _Way(NamedTuple):
    """A start, on the leg where the least stands in its way."""

    run: Run
    stops: list[Stop]  # Those that `allow` leaves.
    is_dead: bool


class _Question:
    def __init__(self, located: Located, legs: Sequence[Leg], repository: Repository, allowed: frozenset[str]) -> None:
        self._located, self._position = located, located.position
        self._legs = legs
        self._repository = repository
        self._allowed = allowed

    def answer(self, occasion: Occasion) -> Wiring:
        runs = _runs_of(self._repository, self._located.workflow.file, occasion)
        started = [run for run in runs if not any(stop.is_certain for stop in _of_the_trigger(run))]
        if not started:
            stops = [stop for run in runs for stop in _of_the_trigger(run) if stop.is_certain]
            stops = stops or [no_change_event(self._located.workflow)]
            return Wiring(Answer.NO, {}, tuple(map(Obstacle, dict.fromkeys(stops))))
        # Where one event surely starts it, it does not matter whether another does.
        is_sure_to_start = not all(map(_of_the_trigger, started))
        ways = [self._best_way(run, _of_the_trigger(run) if is_sure_to_start else []) for run in started]
        by_occurrence = defaultdict(list)
        for way in ways:
            by_occurrence[occasion.event or (way.run.start.event, way.run.start.action)].append(way)
        best = [min(own, key=self._rank) for own in by_occurrence.values()]
        by_event: dict[str, Answer] = {}
        for way in best:
            own = Answer.NO if way.is_dead else Answer.UNKNOWN if way.stops else Answer.YES
            by_event[way.run.start.event] = own if by_event.get(way.run.start.event, own) is own else Answer.UNKNOWN
        if all(way.is_dead for way in best):
            return Wiring(Answer.NO, by_event, tuple(dict.fromkeys(Obstacle(one) for way in best for one in way.stops)))
        obstacles = tuple(self._obstacles(best))
        paths = [way.run.start.paths for way in ways if not way.is_dead]
        path_filters = tuple(dict.fromkeys(filter(None, paths))) if all(paths) else ()
        return Wiring(Answer.UNKNOWN if obstacles else Answer.YES, by_event, obstacles, path_filters)

    def another_occasion(self) -> tuple[str, ...]:
        """Find an event on which the step may run, for any file. A start by hand is the last resort."""
        workflows = (self._located.workflow, *self._repository.workflows)
        events = dict.fromkeys(event for workflow in workflows for event in workflow.triggers)
        for event in sorted(events, key=lambda name: (name == CALLED, name == BY_HAND, name != "schedule")):
            wiring = self.answer(occasion := Occasion(event))
            entries = [obstacle.stop.entry for obstacle in wiring.obstacles]
            if wiring.answer is not Answer.NO and all(entries) and not wiring.filters:
                return occasion.entry, *entries
        return ()

    def _best_way(self, run: Run, of_no_account: Sequence[Stop]) -> _Way:
        before = [stop for stop in run.start.stops if stop not in of_no_account]
        before += run.why_it_may_be_skipped(self._located.job)
        ways = []
        for way in once_for_alike(self._legs, partial(self._way, run, before)):
            if not way.stops:
                return way
            ways.append(way)
        return min(ways, key=self._rank)

    def _way(self, run: Run, before: Sequence[Stop], matrix: Value) -> _Way:
        leg, located = LegOfRun(run, self._located.job, matrix), self._located
        stops = [*leg.stops(located, self._position), *before, *checkout_stops(located, self._position, leg)]
        # One that is certain stays in the way although it is accepted, since another event must then be clear.
        lifted = (one for one in stops if not one.is_certain or one.cause is Cause.CHECKOUT)
        accepted = [one for one in lifted if one.entry in self._allowed]
        stops = [one for one in stops if one not in accepted]
        certain = [stop for stop in stops if stop.is_certain]
        return _Way(run, certain or stops, bool(certain))

    def _rank(self, way: _Way) -> tuple[bool, int]:
        return way.is_dead, len(self._not_accepted(way))

    def _not_accepted(self, way: _Way) -> list[Stop]:
        if not way.is_dead:
            return way.stops
        return [] if any(stop.entry in self._allowed for stop in way.stops) else way.stops[:1]

    def _obstacles(self, ways: Sequence[_Way]) -> Iterator[Obstacle]:
        """Name each line once. The certain ones come first."""
        by_line: dict[object, list[tuple[Stop, str]]] = defaultdict(list)
        for way in sorted(ways, key=lambda one: not one.is_dead):
            for stop in self._not_accepted(way):
                by_line[stop.place, stop.entry].append((stop, way.run.start.event))
        for own in by_line.values():
            yield Obstacle(own[0][0], tuple(dict.fromkeys(event for stop, event in own if stop.is_certain)))


def _of_the_trigger(run: Run) -> list[Stop]:
    return [stop for stop in run.start.stops if stop.cause is Cause.TRIGGER]


@lru_cache(maxsize=1024)
def _runs_of(repository: Repository, file: str, occasion: Occasion, depth: int = 0) -> list[Run]:
    """List the runs that a workflow's own triggers start, and those of the workflows that call it."""
    workflow = repository.workflow(file)
    assert isinstance(workflow, Workflow), "Only one that can be read has steps, or calls another."
    starts = list(starts_of(workflow, occasion, repository))
    if CALLED in workflow.triggers and depth < limits.CALLED_WORKFLOWS:
        for caller, job in repository.callers_of(workflow):
            for outer in _runs_of(repository, caller.file, occasion, depth + 1):
                stops = (*outer.start.stops, *outer.why_it_may_be_skipped(job))
                given = once_for_alike(job.legs, partial(outer.inputs_given_by, job, workflow.triggers[CALLED]))
                starts += (outer.start._replace(inputs=inputs, stops=stops) for inputs in given)
    return [
        Run(workflow, start, repository, all_else_passes=occasion.all_else_passes) for start in starts[: limits.LEGS]
    ]
