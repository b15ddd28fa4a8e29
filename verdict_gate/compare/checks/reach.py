"""How the wiring of a run differs between the two revisions: its events, its conditions, the rules, and its legs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from verdict_gate.audit.rules import RuleWarning
from verdict_gate.compare.checks.conditions import terms_of, text_of
from verdict_gate.compare.checks.filters import what_filters_now_leave_out
from verdict_gate.compare.checks.pairs import Pairs
from verdict_gate.compare.checks.runs import Run
from verdict_gate.compare.checks.side import Side
from verdict_gate.compare.checks.step import CheckStep
from verdict_gate.compare.difference import GONE, NOT_SET, Difference, Kind, Level
from verdict_gate.compare.settings.strictness import new_terms
from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.workflow.answer import Obstacle
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import PULL_REQUESTS
from verdict_gate.workflow.pins import is_a_version, system_of_leg
from verdict_gate.workflow.script import system_named_by
from verdict_gate.workflow.stops import Cause, Stop
from verdict_gate.workflow.wiring import Way, ask_for_each_start

# The other rules are about a command or a stop, which are compared for themselves.
_FIXED_BEFORE, _MISSES_SUMMING_JOB = "fixed-before", "misses-summing-job"
_RULES = (_FIXED_BEFORE, _MISSES_SUMMING_JOB, "summing-job-passes")
_BLOCKS, _BLOCKS_NOTHING = "blocks a change", "may block nothing"
_PULL_REQUEST, _OTHER_BRANCH = "a pull request", "the push of another branch"

# By the words for an event, and by its action.
_Ways = Mapping[tuple[str, str], Way]


class WiringComparison:
    def __init__(self, run: Run, other: Run, pairs: Pairs) -> None:
        self._run, self._other, self._pairs, self._change = run, other, pairs, pairs.change

    def differences(self) -> list[Difference]:
        """A hook has no wiring of its own."""
        if not (before := self._run.step) or not (after := self._other.step):
            return []
        return [*self._of_events(before, after)] or [
            *what_filters_now_leave_out(self._run, after, self._pairs),
            *self._of_rules(before, after),
            *self._of_legs(before, after),
        ]

    def _difference(self, before: str, after: str, why: str, place: Place, level: Level = Level.WEAKER) -> Difference:
        return Difference(level, Kind.WIRING, self._run.tool, self._run.subject, before, after, why, place)

    def _of_events(self, before: CheckStep, after: CheckStep) -> Iterator[Difference]:
        old, new = {start: way for start, way in _best_ways(before).items() if not way.is_dead}, _best_ways(after)
        if lost := _lost_start(old, new):
            yield self._no_longer_started(lost, before, after)
            return
        pairs = _on_the_same_starts(old, new)
        events: dict[Stop, list[str]] = defaultdict(list)
        for event, was, now in pairs:
            terms = [term for stop in was.stops for term in terms_of(stop, before)]
            gained = [stop for stop in now.stops if new_terms(terms, terms_of(stop, after))]
            for stop in gained or (now.stops if now.answer < was.answer else ()):
                events[stop].append(event)
        for stop, own in events.items():
            is_on_some = stop.is_certain and {*own} != {event for event, _, _ in pairs}
            replaced = {text_of(one) for _, was, _ in pairs for one in was.stops if one.cause is stop.cause}
            why = Obstacle(stop, tuple(own) if is_on_some else ()).effect
            place = self._change.place_of([], self._pairs.workflows, stop.place)  # A caller's input may be what is new.
            yield self._difference(", ".join(sorted(replaced)) or NOT_SET, text_of(stop), why, place)

    def _no_longer_started(self, event: str, before: CheckStep, after: CheckStep) -> Difference:
        workflow = after.located.workflow
        stop = next((one.stop for one in after.wiring.obstacles if one.stop.cause is Cause.TRIGGER), None)
        why = sentences(f"{event.capitalize()} no longer starts it.", f"{stop.subject} {stop.fact}." if stop else "")
        place = stop.place if stop else workflow.place(workflow.triggers_line)
        if place.line == workflow.triggers_line:
            place = self._change.place_of(
                [*PULL_REQUESTS, "types", "branches", "tags", "push"], [place.file, *self._pairs.workflows], place
            )
        return self._difference(_triggers(before), _triggers(after), why, place)

    def _of_rules(self, before: CheckStep, after: CheckStep) -> Iterator[Difference]:
        base, head, job = self._pairs.base, self._pairs.head, after.located.job.id
        known = {one.rule for one in _warnings(before, base)}
        new = [one for one in _warnings(after, head) if one.rule not in known]
        for rule, (message, place, _), _ in new:
            words = ["fix", "write", "format"] if rule == _FIXED_BEFORE else [job, "always", "if"]
            place = self._change.place_of(words, [after.place.file], place or after.place)
            yield self._difference(_BLOCKS, _BLOCKS_NOTHING, message, place)._replace(extent=rule)
        # The audit is not certain of a job with a condition, but this one was waited for.
        waited = base.rules.summing.waiting_for(*before.located[:2])
        if waited and not new and head.rules.summing.waiting_for(*after.located[:2]) == []:
            why = f"The job {quote(waited[0].id)} sums up the others, and no longer fails with {quote(job)}."
            summing = self._change.place_now(before.located.workflow.place(waited[0].line))
            place = self._change.place_of([before.located.job.id], [after.place.file], summing)
            yield self._difference(_BLOCKS, _BLOCKS_NOTHING, why, place)._replace(extent=_MISSES_SUMMING_JOB)

    def _of_legs(self, before: CheckStep, after: CheckStep) -> Iterator[Difference]:
        """A leg may give way to one with other versions, or with other words if the system stays."""
        if (before.legs, before.located.job.runs_on) == (after.legs, after.located.job.runs_on):
            return
        old, new = _legs_by_kind(before, self._run.tool), _legs_by_kind(after, self._other.tool)
        has_fewer = sum(map(len, new.values())) < sum(map(len, old.values()))
        systems = {system for system, _ in new}
        lost = [
            leg
            for (system, words), legs in old.items()
            if len(kept := new.get((system, words), [])) < len(legs)
            if has_fewer or not {system, ""} & systems
            for leg in legs
            if leg not in kept
        ]
        if lost and new:
            workflow, job, _ = after.located
            names = [
                " ".join(dict.fromkeys(filter(None, leg.texts.values()))) or before.located.job.runs_on for leg in lost
            ]
            values = [text for leg in lost for text in leg.texts.values()]
            place = self._change.place_of(values, [after.place.file], workflow.place(job.matrix_line))
            why = f"The job no longer runs it on {plural(len(lost), 'leg')}."
            yield self._difference(first_few(names, 3), GONE, why, place, Level.NOTED)


def _best_ways(step: CheckStep) -> _Ways:
    """Keep for each start the way on which the least stands. A pull request's come first."""
    ways, found = {}, ask_for_each_start(step.located, step.located.job.legs, step.repository)
    for way in sorted(found, key=lambda one: (one.answer, -len(one.stops))):
        start = way.start
        event = _OTHER_BRANCH if start.is_of_another_branch else quote(start.event)
        ways[_PULL_REQUEST if start.event in PULL_REQUESTS else event, start.action] = way
    return dict(sorted(ways.items(), key=lambda two: two[0][0] != _PULL_REQUEST))


def _lost_start(old: _Ways, new: _Ways) -> str:
    """Name what started it before a merge and no longer does. Any other event may go."""
    lost = {event for event, _ in old.keys() - new.keys()}
    if not new:
        return "a change"
    if _PULL_REQUEST in lost:
        return _PULL_REQUEST
    is_checked_in_time = any(way.start.is_before_the_merge for way in new.values())
    return _OTHER_BRANCH if _OTHER_BRANCH in lost and not is_checked_in_time else ""


def _on_the_same_starts(old: _Ways, new: _Ways) -> list[tuple[str, Way, Way]]:
    """If they share none, the best of each are held against each other."""
    pairs = [(start[0], way, new[start]) for start, way in old.items() if start in new]
    if any(event == _PULL_REQUEST for event, _, _ in pairs):  # The branch's own push only ran it twice.
        return [pair for pair in pairs if pair[0] != _OTHER_BRANCH]
    best = max(new, key=lambda start: new[start].answer)
    return pairs or [(best[0], way, new[best]) for way in sorted(old.values(), key=lambda one: one.answer)[-1:]]


def _triggers(step: CheckStep) -> str:
    events = []
    for event, filters, _ in step.located.workflow.triggers.values():
        own = "; ".join(f"{key}: {', '.join(patterns)}" for key, patterns, _ in filters.values())
        events.append(f"{event} ({own})" if own else event)
    return f"on: {', '.join(sorted(events))}"


def _warnings(step: CheckStep, side: Side) -> list[RuleWarning]:
    """A fixer before the check is not certain to the audit, but here it is seen to be new."""
    found = [] if step.is_a_call else side.rules.about(step.surveyed, step.wiring)
    return [one for one in found if one.rule in _RULES and (one.is_certain or one.rule == _FIXED_BEFORE)]


def _legs_by_kind(step: CheckStep, tool: str) -> dict[tuple[str, frozenset[str]], list[Leg]]:
    """Group them by their system and by the values that are no version. If any is unknown, there are none."""
    kinds = defaultdict(list)
    for leg in step.legs_with(tool) if all(leg.is_sure and not leg.unknown for leg in step.legs) else ():
        words = (text for text in leg.texts.values() if not is_a_version(text) and not system_named_by(text))
        kinds[system_of_leg(step.located, leg), frozenset(words)].append(leg)
    return kinds
