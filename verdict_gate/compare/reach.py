"""How a step's wiring differs between the two revisions: its events, conditions, path filters and legs."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress

from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import GONE, NOT_SET, Difference, Kind, Level, weaker_if
from verdict_gate.compare.patterns import Dialect, Pattern
from verdict_gate.compare.runs import Check
from verdict_gate.compare.terms import Term, new_terms
from verdict_gate.core.problem import Place
from verdict_gate.core.text import first_few, plural, quote
from verdict_gate.core.yaml import WorkflowError, read_yaml
from verdict_gate.workflow.answer import Obstacle
from verdict_gate.workflow.expression_syntax import ExpressionError, Node, names_in, parse
from verdict_gate.workflow.matrix import Leg, describe
from verdict_gate.workflow.pins import is_a_version, system_of_leg
from verdict_gate.workflow.script import system_named_by
from verdict_gate.workflow.stops import Cause, Stop
from verdict_gate.workflow.triggers import PULL_REQUESTS
from verdict_gate.workflow.wiring import Way, ask_for_each_start

# The other rules are about a command or a stop, which are compared for themselves.
_RULES = ("fixed-before", "misses-summing-job", "summing-job-passes")
# The wiring knows these, so a term with only them is judged by its answers.
_KNOWN = (
    ("matrix",),
    ("runner",),
    *(("github", name) for name in ("event_name", "ref", "ref_name", "ref_type", "base_ref")),
)
_PULL_REQUEST, _OTHER_BRANCH = "a pull request", "the push of another branch"


class Reach:
    def __init__(self, before: Check, after: Check, tool: str, change: Change) -> None:
        self._before, self._after, self._tool, self._change = before, after, tool, change

    def differences(self, its_files: Callable[[], Iterable[tuple[str, str]]]) -> list[Difference]:
        """A filter must let `its_files` start the step. Each has its old path and its new one."""
        return [*self._of_events()] or [*self._of_filters(its_files), *self._of_rules(), *self._of_legs()]

    def _difference(self, before: str, after: str, why: str, place: Place, level: Level = Level.WEAKER) -> Difference:
        return Difference(level, Kind.WIRING, self._tool, self._before.subject, before, after, why, place)

    def _of_events(self) -> Iterator[Difference]:
        before, after = _best_ways(self._before), _best_ways(self._after)
        live = {start: way for start, way in before.items() if not way.is_dead}
        is_before_the_merge = any(way.start.is_before_the_merge for way in after.values())
        lost = [
            start
            for start in live
            if start not in after
            and (start[0] == _PULL_REQUEST or (start[0] == _OTHER_BRANCH and not is_before_the_merge))
        ]
        if lost or not after:
            yield self._lost_start(lost[0][0] if after else "a change")
            return
        pairs = {start: (way, after[start]) for start, way in live.items() if start in after}
        if any(start[0] == _PULL_REQUEST for start in pairs):  # The branch's push then only runs it twice.
            pairs = {start: pair for start, pair in pairs.items() if start[0] != _OTHER_BRANCH}
        if not pairs and live:
            start = max(after, key=lambda one: after[one].answer)
            pairs = {start: (max(live.values(), key=lambda way: way.answer), after[start])}
        events: dict[Stop, list[str]] = defaultdict(list)
        for (event, _), (old, new) in pairs.items():
            terms = [term for stop in old.stops for term in _terms(stop)]
            gained = [stop for stop in new.stops if new_terms(terms, _terms(stop))]
            for stop in (gained or new.stops if new.answer < old.answer else gained)[: 1 if new.is_dead else None]:
                events[stop].append(event)
        for stop, own in events.items():
            are_all = {*own} == {event for event, _ in pairs}
            replaced = {_text(one) for old, _ in pairs.values() for one in old.stops if one.cause is stop.cause}
            why = Obstacle(stop, () if are_all or not stop.is_certain else tuple(dict.fromkeys(own))).effect
            yield self._difference(", ".join(sorted(replaced)) or NOT_SET, _text(stop), why, stop.place)

    def _lost_start(self, what: str) -> Difference:
        workflow = self._after.located.workflow
        stop = next((one.stop for one in self._after.wiring.obstacles if one.stop.cause is Cause.TRIGGER), None)
        why = f"{what.capitalize()} no longer starts it." + (f" {stop.subject} {stop.fact}." if stop else "")
        place = (
            stop.place if stop and stop.place.line != workflow.triggers_line else workflow.place(workflow.triggers_line)
        )
        if not stop or place.line == workflow.triggers_line:
            place = self._change.place_of([*PULL_REQUESTS, "types", "branches", "tags", "push"], [place.file], place)
        return self._difference(_triggers(self._before), _triggers(self._after), why, place)

    def _of_filters(self, its_files: Callable[[], Iterable[tuple[str, str]]]) -> Iterator[Difference]:
        for filter_of in (_trigger_filter, _action_filter):
            (old_text, old_admits, _), (text, admits, place) = filter_of(self._before), filter_of(self._after)
            if (
                not text
                or (text == old_text and not self._change.moves)
                or (filter_of is _action_filter and not old_text)
            ):
                continue
            files = list(its_files())
            if lost := [(old, new) for old, new in files if old_admits(old) and not admits(new)]:
                # A few files may move out of an unchanged filter, but if all do, that filter is stale.
                is_weaker = any(old_admits(new) for _, new in lost) or not any(admits(new) for _, new in files)
                named = f"{plural(len(lost), 'file')} that it checks ({first_few((quote(new) for _, new in lost), 3)})"
                why = f"It no longer runs on a change to {named}."
                words = sorted(
                    {*re.findall(r"[^\s,]+", text)} ^ {*re.findall(r"[^\s,]+", old_text)},
                    key=lambda word: word.endswith(":"),
                )
                place = self._change.place_of(words, [place.file], place)
                yield self._difference(old_text or NOT_SET, text, why, place, weaker_if(is_weaker))

    def _of_rules(self) -> Iterator[Difference]:
        before, after = self._before, self._after
        if before.is_a_call or after.is_a_call:
            new = []
        else:
            old, now = (
                [one for one in check.side.rules.about(check.surveyed, check.wiring) if one.rule in _RULES]
                for check in (before, after)
            )
            new = [
                one
                for one in now
                if (one.is_certain or one.rule == _RULES[0]) and all(one.rule != other.rule for other in old)
            ]
        for rule, (message, place, _), _ in new:
            place = (
                self._change.place_of([after.located.job.id, "always", "if"], [after.place.file], place or after.place)
                if rule != _RULES[0]
                else place
            )
            yield self._difference("blocks a change", rule, message, place or after.place)
        waited, waiting = (check.side.rules.summing.waiting_for(*check.located[:2]) for check in (before, after))
        if waited and waiting == [] and not new:
            why = f"The job {quote(waited[0].id)} sums up the others, and no longer fails with {quote(after.located.job.id)}."
            place = self._change.place_of(
                [before.located.job.id],
                [after.place.file],
                self._change.place_now(before.located.workflow.place(waited[0].line)),
            )
            yield self._difference("blocks a change", _RULES[1], why, place)

    def _of_legs(self) -> Iterator[Difference]:
        """A leg may give way to one with other versions."""
        old, new = _legs_by_kind(self._before), _legs_by_kind(self._after)
        has_fewer = sum(map(len, new.values())) < sum(map(len, old.values()))
        systems = {system for system, _ in new}
        gone = [
            name
            for kind, names in old.items()
            if len(new.get(kind, ())) < len(names)
            and (has_fewer or (kind[0] and kind[0] not in systems and "" not in systems))
            for name in names
            if name not in new.get(kind, ())
        ]
        if gone and self._after.legs:
            workflow, job, _ = self._after.located
            values = [value for name in gone for value in re.findall(r": ([^,]+)", name)]
            place = self._change.place_of(values, [self._after.place.file], workflow.place(job.matrix_line))
            why = f"The job no longer runs it on {plural(len(gone), 'leg')}."
            yield self._difference(first_few(gone, 3), GONE, why, place, Level.NOTED)._replace(
                kind=Kind.WIRING, subject="/".join(self._before.job)
            )


def _best_ways(check: Check) -> dict[tuple[str, str], Way]:
    """Map each start, as the words for its event and its action, to the way on which the least stands."""
    ways = {}
    for way in sorted(
        ask_for_each_start(check.located, check.located.job.legs, check.side.repository),
        key=lambda one: (one.answer, -len(one.stops)),
    ):
        start = way.start
        event = (
            _PULL_REQUEST
            if start.event in PULL_REQUESTS
            else _OTHER_BRANCH
            if start.is_of_another_branch
            else quote(start.event)
        )
        ways[event, start.action] = way
    return dict(sorted(ways.items(), key=lambda two: two[0][0] != _PULL_REQUEST))


def _text(stop: Stop) -> str:
    return f"if: {stop.entry}" if stop.cause is Cause.CONDITION else stop.entry or stop.fact


def _terms(stop: Stop) -> list[Term]:
    """A condition stops the step if any term is false, and `continue-on-error` does if any alternative is true."""
    is_a_condition = stop.cause is Cause.CONDITION
    with suppress(ExpressionError):
        if is_a_condition or stop.cause is Cause.CONTINUE_ON_ERROR:
            tree = parse(stop.entry if is_a_condition else stop.entry.partition(": ")[2])
            outer, inner = ("&&", "||") if is_a_condition else ("||", "&&")
            unknown = (
                term
                for term in _operands(tree, outer)
                if any(name[:1] not in _KNOWN and name[:2] not in _KNOWN for name in names_in(term))
            )
            return [frozenset((is_a_condition, _shape(one)) for one in _operands(term, inner)) for term in unknown]
    return [frozenset([_text(stop)])]


def _operands(tree: Node, operator: str) -> list[Node]:
    return (
        [one for operand in tree.operands for one in _operands(operand, operator)] if tree.kind == operator else [tree]
    )


def _shape(tree: Node) -> Hashable:
    """Letter case makes no difference, nor does the id of the job or the step whose output it reads."""
    if tree.kind == "[" and tree.operands[0].kind == "$" and tree.operands[0].value in ("needs", "steps"):
        return "an earlier result"
    operands = tuple(map(_shape, tree.operands))
    return tree.kind, str(tree.value).lower(), frozenset(operands) if tree.kind in ("==", "!=") else operands


def _triggers(check: Check) -> str:
    def with_filters(event: str, filters: Iterable[str]) -> str:
        return f"{event} ({text})" if (text := "; ".join(filters)) else event

    triggers = check.located.workflow.triggers.values()
    own = (
        with_filters(
            one.event,
            (
                f"{key}: {', '.join(patterns)}"
                for key, patterns, _ in one.filters.values()
                if not key.startswith("paths")
            ),
        )
        for one in triggers
    )
    return f"on: {', '.join(sorted(own))}"


# A filter as text, its test for a path, and its place. With no filter, the text is empty.
_Filter = tuple[str, Callable[[str], bool], Place]


def _trigger_filter(check: Check) -> _Filter:
    filters = check.wiring.filters
    text = "; ".join(sorted({f"{own.key}: {', '.join(own.patterns)}" for own, _ in filters}))
    return (
        text,
        lambda path: not filters or any(own.admits(path) for own, _ in filters),
        filters[0].place if filters else check.place,
    )


def _action_filter(check: Check) -> _Filter:
    """Find the filters of dorny/paths-filter whose outputs the step's conditions read."""
    workflow, repository = check.located.workflow, check.side.repository
    conditions = " ".join(one.stop.entry for one in check.wiring.obstacles)
    names = set(re.findall(r"\.outputs\.([\w-]+)", conditions))
    passed_on = (text for job in workflow.jobs.values() for name, text in job.outputs.items() if name in names)
    names |= set(re.findall(r"\.outputs\.([\w-]+)", " ".join(passed_on)))
    globs: list[str] = []
    place = check.place
    for step in (step for job in workflow.jobs.values() for step in job.steps if step.action == "dorny/paths-filter"):
        written = step.inputs.get("filters", "")
        file = written if ":" not in written else ""
        with suppress(WorkflowError):
            filters = read_yaml(repository.text(file) if file else written, is_a_workflow=False)
            if own := [
                glob for name in sorted(names) if isinstance(filters, dict) for glob in _globs_in(filters.get(name))
            ]:
                globs, place = globs + own, Place(file, 1) if file else workflow.place(step.line)
    patterns = [(glob.startswith("!"), Pattern(glob.removeprefix("!"), ".", Dialect.PATH)) for glob in globs]
    needs_all = any(
        step.inputs.get("predicate-quantifier") == "every" for job in workflow.jobs.values() for step in job.steps
    )

    def admits(path: str) -> bool:
        return (all if needs_all else any)(
            pattern.matches(path, repository) != is_negated for is_negated, pattern in patterns
        )

    return f"filters: {', '.join(globs)}" if globs else "", admits, place


def _globs_in(value: object) -> Sequence[str]:
    if isinstance(value, dict | list):
        return [glob for inner in (value.values() if isinstance(value, dict) else value) for glob in _globs_in(inner)]
    return [value] if isinstance(value, str) else []


def _legs_by_kind(check: Check) -> dict[tuple[str, frozenset[str]], list[str]]:
    def kind_of(leg: Leg) -> tuple[str, frozenset[str]]:
        words = (text for text in leg.texts.values() if not is_a_version(text) and not system_named_by(text))
        return system_of_leg(check.located, leg), frozenset(words)

    kinds = defaultdict(list)
    for leg in check.legs:
        kinds[kind_of(leg)].append(describe(leg.texts) or check.located.job.runs_on)
    return kinds if all(leg.is_sure and not leg.unknown for leg in check.legs) else {}
