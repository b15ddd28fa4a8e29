"""What became of each run of a check: which run took it over, and how that one differs."""

import re
from collections.abc import Iterator, Sequence

from verdict_gate.compare.checks.gone import gone, without_a_successor
from verdict_gate.compare.checks.pairs import Pairs
from verdict_gate.compare.checks.reach import WiringComparison
from verdict_gate.compare.checks.runs import GATE, Basis, Run
from verdict_gate.compare.difference import NOT_SET, RETRIED, Difference, Kind, Level, any_weaker
from verdict_gate.compare.settings.knowledge import knowledge_of, shared
from verdict_gate.compare.settings.loosened import Comparison
from verdict_gate.compare.settings.loosening import CallSite
from verdict_gate.core.text import likeness
from verdict_gate.workflow.model import CALLED, local_path


class Successors:
    def __init__(self, pairs: Pairs) -> None:
        self._pairs, self._base, self._head, self._change = pairs, pairs.base, pairs.head, pairs.change
        # A path filter may stand in any YAML file.
        others = (path for path in self._change.changed - {*pairs.workflows} if path.endswith((".yml", ".yaml")))
        self._may_touch_all = bool(pairs.scripts or self._change.moves or any(others))
        self.gone: set[Run] = set()  # Those that no run of the same tool takes over.

    def differences(self) -> Iterator[Difference]:
        unreadable = {problem.place.file for problem in self._head.repository.unreadable if problem.place}
        # A hook that is edited is judged once, as its file lists it, and not again for each step that runs it.
        edited_hooks = {run.identity for run in self._base.runs if not run.step and run not in self._pairs.unchanged}
        for run in self._base.runs:
            if run.place.file in unreadable or (run.hook and self._head.setups.documents.is_unreadable(run.hook.file)):
                continue
            for one in () if run.step and run.hook and run.identity in edited_hooks else self._of(run):
                yield one._replace(kind=Kind.GATE, tool=GATE) if run.basis is Basis.GATE else one

    def _of(self, run: Run) -> list[Difference]:
        pairs, same = self._pairs, self._pairs.unchanged.get(run)
        if (same and self._is_untouched(run, same)) or not run.counts:
            return []
        if same and not any_weaker(found := self._between(run, same)):
            return found
        others = [one for one in pairs.fresh_like(run) if one != same]
        if same or others:
            return self._with_the_best(run, same, others)
        if sibling := pairs.sibling_of(run):
            return self._between(run, sibling) or [gone(run, pairs, Level.NOTED, "The step runs the tool once less.")]
        self.gone.add(run)
        return list(without_a_successor(run, pairs))

    def _is_untouched(self, run: Run, same: Run) -> bool:
        looked_at = self._base.setup(run).looked_at | self._head.setup(same).looked_at
        is_touched = self._may_differ_in_reach(run, same) or any(map(self._change.has_changed, looked_at))
        return not is_touched and (run.flaw, run.doubts) == (same.flaw, same.doubts)

    def _may_differ_in_reach(self, run: Run, other: Run) -> bool:
        """Asking the wiring takes time, and most workflows are untouched."""
        if self._may_touch_all or not run.step or not other.step:
            return self._may_touch_all
        is_called = CALLED in other.step.located.workflow.triggers and bool(self._pairs.workflows)
        return is_called or run.step.place != other.step.place or run.place.file in self._pairs.workflows

    def _with_the_best(self, run: Run, same: Run | None, others: Sequence[Run]) -> list[Difference]:
        """One that is no weaker is enough. Otherwise the nearest says what was lost."""
        ranked = sorted(others, key=lambda one: (self._pairs.distance(run, one), -likeness(run.text, one.text)))
        beside = (
            [one for one in ranked if one.counts and not any_weaker(self._reach(run, one))]
            if same or others[1:]
            else []
        )
        nearest: list[Difference] = []
        for one in filter(None, (same, *ranked)):
            if not any_weaker(found := self._between(run, one, [other for other in beside if other != one])):
                return found
            nearest = nearest or found
        return nearest

    def _between(self, run: Run, other: Run, beside: Sequence[Run] = ()) -> list[Difference]:
        place = other.hook if other.hook and self._change.has_changed(other.hook.file) else other.place
        site = CallSite(run.subject, place, [place.file, *self._pairs.scripts_of(other)])
        comparison = Comparison(self._base.setup(run), self._head.setup(other), self._change, site)
        settings = comparison.differences([self._head.setup(one) for one in beside])
        settings = [one for one in settings if not (other.flaw and one.kind is Kind.COMMAND)]
        return [
            *self._of_its_failure(run, other, site),
            *self._reach(run, other),
            *settings,
            *self._of_unknown_inputs(run, other),
        ]

    def _reach(self, run: Run, other: Run) -> list[Difference]:
        return WiringComparison(run, other, self._pairs).differences() if self._may_differ_in_reach(run, other) else []

    def _of_its_failure(self, run: Run, other: Run, site: CallSite) -> Iterator[Difference]:
        def difference(level: Level, after: str, why: str) -> Difference:
            new_words = [word for word in other.text.split() if word not in run.text.split()]
            words = [*new_words, other.text, other.text.partition(" ")[0], "exit"]
            place = self._change.place_of(words, [*site.scripts, *self._head.setup(other).looked_at], site.place)
            return Difference(level, Kind.COMMAND, run.tool, run.subject, run.text, after, why, place)

        if other.flaw:
            yield difference(Level.WEAKER, f"{other.text} (can't fail)", other.flaw)
        elif doubt := next((one for one in other.doubts if all(one.kind != old.kind for old in run.doubts)), None):
            yield difference(Level.WEAKER, f"{other.text} (may not fail)", doubt.sentence)
        old_action, action = (one.step.located.step.action if one.step else "" for one in (run, other))
        if "retry" in action and not old_action:
            yield difference(Level.NOTED, action, RETRIED)

    def _of_unknown_inputs(self, run: Run, other: Run) -> Iterator[Difference]:
        """An action's input may loosen its check under any name."""
        if not run.step or not other.step or run.usage != other.usage or run.basis is Basis.GATE:
            return
        before, after = run.step.located.step, other.step.located.step
        if before.action != after.action or local_path(after.uses):
            return
        knowledge = knowledge_of(run.tool)
        for name, value in after.inputs.items():
            is_known = knowledge.direction_of(knowledge.name_of([name])) or re.search(shared()["harmless-inputs"], name)
            if not is_known and value.split() != before.inputs.get(name, "").split():
                old = f"{name}: {before.inputs[name]}" if name in before.inputs else NOT_SET
                why, place = (
                    "The gate can't tell what this input does.",
                    self._change.place_of([name], [other.place.file], other.place),
                )
                yield Difference(Level.NOTED, Kind.COMMAND, run.tool, run.subject, old, f"{name}: {value}", why, place)
