"""The one question: when a change is pushed, does this step run on it, and does its failure fail that run?

It is asked for each way in which a run can start. triggers.py, conditions.py and checkout.py each name what may stop
such a way, and this module weighs their stops against a control's `allow`. Nothing is run.

It takes nothing from the running job but the default branch, so `run` in CI and `audit` on another machine agree. A
function or a context that the gate does not know is unknown, and no error, since GitHub adds some.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import product
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.text import quote
from verdict_gate.follow.repairs import formatted_files
from verdict_gate.workflow.answer import Answer, Obstacle, Wiring
from verdict_gate.workflow.calls import may_be_of
from verdict_gate.workflow.checkout import checkout_stops
from verdict_gate.workflow.conditions import LegOfRun, WorkflowRun
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.evaluator import UNKNOWN, Value
from verdict_gate.workflow.matrix import Leg, once_for_alike
from verdict_gate.workflow.model import BY_HAND, CALLED, PULL_REQUESTS, Job, Located, Workflow
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause, Stop, entries_of
from verdict_gate.workflow.triggers import Occasion, Start, no_change_event, starts_of

_MOST_BRANCHES = 8


def ask(located: Located, legs: Sequence[Leg], repository: Repository, allow: Collection[str] = ()) -> Wiring:
    """Yes on one of the legs is enough, and so is yes on an occasion that `allow` names."""
    entries = entries_of(allow)
    question = _Question(located, legs, repository, frozenset(entries))
    answers = list(map(question.answer, _occasions(_named("on", entries), _named("branch", entries))))
    best = max(answers, key=lambda wiring: wiring.answer)
    if best.answer is Answer.YES:
        filters = [wiring.filters for wiring in answers if wiring.answer is Answer.YES]
        best = best._replace(filters=sum(filters, ()) if all(filters) else ())
    has_entries = all(one.stop.entry and one.stop.cause is not Cause.CHECKOUT for one in best.obstacles)
    is_settled = best.answer is not Answer.NO and has_entries and not best.filters
    return best if is_settled else best._replace(otherwise=question.another_occasion())


class Way(NamedTuple):
    """A start, on the leg where the least stands in its way."""

    start: Start
    stops: list[Stop]  # Those that `allow` leaves.
    is_dead: bool

    @property
    def answer(self) -> Answer:
        return Answer.NO if self.is_dead else Answer.UNKNOWN if self.stops else Answer.YES


def ask_for_each_start(located: Located, legs: Sequence[Leg], repository: Repository) -> list[Way]:
    """Answer apart for each way in which a change starts the workflow. `ask` weighs these into one answer."""
    question = _Question(located, legs, repository, frozenset())
    return question.ways(list(filter(_may_start, question.runs(Occasion()))))


def _named(key: str, entries: Iterable[str]) -> list[str]:
    return [text.removeprefix(f"{key}: ") for text in entries if text.startswith(f"{key}: ")]


def _occasions(events: Iterable[str], branches: Iterable[str]) -> list[Occasion]:
    """The first is that of every change, on the default branch."""
    return [Occasion(event, branch) for branch, event in product(["", *branches], ["", *events])]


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


def run_before_a_merge(workflow: Workflow, repository: Repository) -> WorkflowRun | None:
    """Return the run whose result branch protection would look at: a pull request's, or else a push's."""
    runs = [run for run in _runs_of(repository, workflow.file, Occasion()) if _may_start(run)]
    return min(
        runs, key=lambda run: (run.start.event not in PULL_REQUESTS, not run.start.is_before_the_merge), default=None
    )


class _Question:
    def __init__(self, located: Located, legs: Sequence[Leg], repository: Repository, allowed: frozenset[str]) -> None:
        self._located, self._position = located, located.position
        self._legs = legs
        self._repository = repository
        self._allowed = allowed
        steps = follow_job(repository, located.workflow.file, located.job.id)[: self._position + 1]
        self._formatters = [place for place, one in enumerate(steps[:-1]) if formatted_files([one], steps[-1])]

    def answer(self, occasion: Occasion) -> Wiring:
        runs = self.runs(occasion)
        started = list(filter(_may_start, runs))
        if not started:
            stops = [stop for run in runs for stop in _of_the_trigger(run) if stop.is_certain]
            stops = stops or [no_change_event(self._located.workflow)]
            return Wiring(Answer.NO, frozenset(), tuple(map(Obstacle, dict.fromkeys(stops))))
        ways = self.ways(started)
        best = self._best_of_each_event(ways, occasion)
        if not (live := [way for way in ways if not way.is_dead]):
            obstacles = dict.fromkeys(Obstacle(stop) for way in best for stop in way.stops)
            return Wiring(Answer.NO, frozenset(way.start.event for way in best), tuple(obstacles))
        if occasion.event:
            return self._weighed(best, [], live)
        # The question is for the default branch. Another one counts only where nothing else checks the change.
        own = [way for way in best if not way.start.is_of_another_branch]
        own = own if any(not way.is_dead for way in own) else best
        if any(way.start.is_before_the_merge and not way.is_dead for way in own):
            return self._weighed(own, [], live)
        others = list(self._obstacles([way for way in best if way.start.is_of_another_branch]))
        more = [one for one in others if one.stop.cause is Cause.CHECKOUT]
        if not any(way.start.is_before_the_merge for way in live):
            more += _stale_pull_requests(runs)
        wiring = self._weighed(own, more, live)
        lines = {one.stop.place for one in wiring.obstacles}
        return wiring._replace(on_other_branches=tuple(one for one in others if one.stop.place not in lines))

    def runs(self, occasion: Occasion) -> list[WorkflowRun]:
        """List those that may have one of its legs."""
        runs = _runs_of(self._repository, self._located.workflow.file, occasion)
        return [run for run in runs if not self._legs or self._legs_in(run)]

    def _legs_in(self, run: WorkflowRun) -> list[Leg]:
        """A leg that an expression may remove shows nothing."""
        return [leg if leg.is_sure else Leg(UNKNOWN) for leg in self._legs if may_be_of(leg, run.start.inputs)]

    def ways(self, started: Sequence[WorkflowRun]) -> list[Way]:
        # Where one event surely starts it, it does not matter whether another does.
        is_sure_to_start = not all(map(_of_the_trigger, started))
        return [self._best_way(run, _of_the_trigger(run) if is_sure_to_start else []) for run in started]

    def another_occasion(self) -> tuple[str, ...]:
        """Find an event or a branch for which the step may run, with any file. A start by hand is the last resort."""
        own = self._located.workflow
        events = dict.fromkeys(event for workflow in (own, *self._repository.workflows) for event in workflow.triggers)
        filters = (trigger.filters["branches"] for trigger in own.triggers.values() if "branches" in trigger.filters)
        branches = dict.fromkeys(name for one in filters for name in one.patterns[:_MOST_BRANCHES] if one.admits(name))
        for occasion in sorted(_occasions(events, branches)[1:], key=_how_far_fetched):
            wiring = self.answer(occasion)
            entries = [obstacle.stop.entry for obstacle in wiring.obstacles]
            if wiring.answer is not Answer.NO and all(entries) and not wiring.filters:
                return *occasion.entries, *entries
        return ()

    def _best_of_each_event(self, ways: Sequence[Way], occasion: Occasion) -> list[Way]:
        """For an event that `allow` names, any one of its starts is enough."""
        alike = defaultdict(list)
        for way in ways:
            alike[occasion.event or (way.start.event, way.start.action, way.start.is_of_another_branch)].append(way)
        return [min(own, key=self._rank) for own in alike.values()]

    def _weighed(self, ways: Sequence[Way], more: Sequence[Obstacle], live: Sequence[Way]) -> Wiring:
        """A file that starts the step only once it is merged is left out too, if others start it before."""
        obstacles = (*self._obstacles(ways), *more)
        paths = [way.start.paths for way in [way for way in live if way.start.is_before_the_merge] or live]
        filters = tuple(dict.fromkeys(filter(None, paths))) if all(paths) else ()
        return Wiring(
            Answer.UNKNOWN if obstacles else Answer.YES, frozenset(way.start.event for way in ways), obstacles, filters
        )

    def _best_way(self, run: WorkflowRun, of_no_account: Sequence[Stop]) -> Way:
        before = [stop for stop in run.start.stops if stop not in of_no_account]
        before += run.why_it_may_be_skipped(self._located.job)
        ways = []
        for way in once_for_alike(self._legs_in(run), partial(self._way, run, before)):
            if not way.stops:
                return way
            ways.append(way)
        return min(ways, key=self._rank)

    def _way(self, run: WorkflowRun, before: Sequence[Stop], matrix: Value) -> Way:
        leg, located = LegOfRun(run, self._located.job, matrix), self._located
        stops = [*leg.stops(located, self._position), *before, *checkout_stops(located, self._position, leg)]
        # A comparison finds nothing unless its formatter has run. If that is sure not to, a run will show it.
        for place in self._formatters:
            own = leg.stops(located._replace(step=located.job.steps[place]), place)
            stops += (one for one in own if one.cause is Cause.CONDITION and not one.is_certain and one not in stops)
        # One that is certain stays in the way although it is accepted, since another event must then be clear.
        lifted = (one for one in stops if not one.is_certain or one.cause is Cause.CHECKOUT)
        accepted = [one for one in lifted if one.entry in self._allowed]
        stops = [one for one in stops if one not in accepted]
        certain = [stop for stop in stops if stop.is_certain]
        return Way(run.start, certain or stops, bool(certain))

    def _rank(self, way: Way) -> tuple[bool, int]:
        return way.is_dead, len(self._not_accepted(way))

    def _not_accepted(self, way: Way) -> list[Stop]:
        if not way.is_dead:
            return way.stops
        return [] if any(stop.entry in self._allowed for stop in way.stops) else way.stops[:1]

    def _obstacles(self, ways: Sequence[Way]) -> Iterator[Obstacle]:
        """Name each line once. The certain ones come first."""
        by_line: dict[object, list[tuple[Stop, str]]] = defaultdict(list)
        for way in sorted(ways, key=lambda one: not one.is_dead):
            for stop in self._not_accepted(way):
                event = "the push of another branch" if way.start.is_of_another_branch else quote(way.start.event)
                by_line[stop.place, stop.entry].append((stop, event))
        for own in by_line.values():
            yield Obstacle(own[0][0], tuple(dict.fromkeys(event for stop, event in own if stop.is_certain)))


def _stale_pull_requests(runs: Sequence[WorkflowRun]) -> list[Obstacle]:
    """The push of the default branch does not make up for a pull request's trigger that can't start."""
    stops = (stop for run in runs if run.start.event in PULL_REQUESTS for stop in _of_the_trigger(run))
    return [
        Obstacle(stop, ("a pull request",))
        for stop in dict.fromkeys(stops)
        if stop.is_certain and not stop.is_plainly_meant
    ]


def _how_far_fetched(occasion: Occasion) -> tuple[bool, ...]:
    return (
        occasion.event in (CALLED, BY_HAND),
        bool(occasion.branch),
        occasion.event not in ("", "schedule"),
        occasion.event == CALLED,
    )


def _may_start(run: WorkflowRun) -> bool:
    return not any(stop.is_certain for stop in _of_the_trigger(run))


def _of_the_trigger(run: WorkflowRun) -> list[Stop]:
    return [stop for stop in run.start.stops if stop.cause is Cause.TRIGGER]


@lru_cache(maxsize=1024)
def _runs_of(repository: Repository, file: str, occasion: Occasion, depth: int = 0) -> list[WorkflowRun]:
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
        WorkflowRun(workflow, start, repository, all_else_passes=occasion.all_else_passes)
        for start in starts[: limits.LEGS]
    ]
