"""What became of each run of a check: which run took it over, and how that one differs."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from verdict_gate.audit.successor import Distance, LastSeen, distance_to
from verdict_gate.compare.change import Change
from verdict_gate.compare.difference import GONE, Difference, Kind, Level
from verdict_gate.compare.knowledge import ALL_FILES, knowledge_of, shared
from verdict_gate.compare.loosened import Comparison
from verdict_gate.compare.patterns import lies_below
from verdict_gate.compare.reach import Reach
from verdict_gate.compare.runs import GATE, Run, Side
from verdict_gate.core.globs import path_matches
from verdict_gate.core.problem import Place
from verdict_gate.core.spec import StepName
from verdict_gate.core.text import quote
from verdict_gate.tools.catalog import catalog

_FAR = Distance(True, True, True, 0, True)


class Checks:
    def __init__(self, base: Side, head: Side, change: Change) -> None:
        self._base, self._head, self._change = base, head, change
        self._scripts = [path for side in (head, base) for path in side.repository.texts if change.has_changed(path)]
        self._has_new_wiring = any(path.startswith(".github/") for path in change.changed) or bool(self._scripts)
        self._same = _unchanged_runs(base.runs, head.runs)
        taken = {id(self._same[id(run)]) for run in base.runs if id(run) in self._same and not self._has_grown(run)}
        self._fresh: dict[str, list[Run]] = defaultdict(list)  # By their tool, those that this change adds or edits.
        for run in (run for run in head.runs if id(run) not in taken):
            self._fresh[run.tool].append(run)
        self._new_names = {posixpath.basename(old): posixpath.basename(new) for old, new in change.moves.items()}
        self.gone: list[Run] = []  # Those that no run of the same tool takes over.

    def differences(self) -> Iterator[Difference]:
        unreadable = {problem.place.file for problem in self._head.repository.unreadable if problem.place}
        # A hook that is edited is judged once, as its file lists it, and not again for each step that runs it.
        edited_hooks = {run.identity for run in self._base.runs if not run.check and id(run) not in self._same}
        for run in self._base.runs:
            is_unread = (run.check.place.file if run.check else run.hook and run.hook.file) in unreadable
            if is_unread or (run.check and run.hook and run.identity in edited_hooks):
                continue
            if run.hook and self._head.documents.is_unreadable(run.hook.file):
                continue
            for one in self._of(run):
                yield one._replace(kind=Kind.GATE, tool=GATE) if run.tool.startswith(GATE) else one

    def _of(self, run: Run) -> list[Difference]:
        same = self._same.get(id(run))
        if same and not self._has_new_wiring and not self._change.moves and not self._reads_a_change(run, same):
            return []
        if not run.counts:
            return []
        if same and not any(one.is_weaker for one in self._between(run, same, ())):
            return self._between(run, same, ())
        others = [one for one in self._fresh_for(run) if one is not same]
        beside = [one for one in others if one.counts and not any(found.is_weaker for found in self._reach(run, one))]
        judged = [
            (self._between(run, one, [other for other in beside if other is not one]), one)
            for one in filter(None, (same, *others))
        ]
        if judged:
            return min(
                judged,
                key=lambda two: (
                    any(one.is_weaker for one in two[0]),
                    two[1] is not same,
                    self._distance(run, two[1]),
                    len(two[0]),
                ),
            )[0]
        if sibling := next(
            (
                one
                for one in self._head.runs
                if one.tool == run.tool and _is_in_the_same_place(run, one) and not run.is_a_whole_step
            ),
            None,
        ):
            why = "The step runs the tool one time less."
            return self._between(run, sibling, ()) or [self._gone(run, Level.NOTED, GONE, why)]
        self.gone.append(run)
        return list(self._without_a_successor(run))

    def _reads_a_change(self, run: Run, same: Run) -> bool:
        looked_at = self._base.setup(run.usage).looked_at | self._head.setup(same.usage).looked_at
        return run.flaw != same.flaw or any(map(self._change.has_changed, looked_at))

    def _has_grown(self, run: Run) -> bool:
        """Whether the unchanged run has gained a leg or an event, so that it may stand for another too."""
        before, after = run.check, self._same[id(run)].check
        if not before or not after:
            return False
        events = after.located.workflow.triggers.keys() - before.located.workflow.triggers.keys()
        conditions = [sum(len(part.conditions) for part in one.located[1:]) for one in (before, after)]  # type: ignore[attr-defined]
        return (
            len(after.located.job.legs) > len(before.located.job.legs) or bool(events) or conditions[1] < conditions[0]
        )

    def _fresh_for(self, run: Run) -> list[Run]:
        """A hook may go into a workflow, but a step's check does not live on in a hook that no step runs."""
        alike = [
            one
            for name in {run.tool, self._new_names.get(run.tool, run.tool)}
            for one in self._fresh.get(name, ())
            if one.check or not run.check
        ]
        if not run.is_a_whole_step:
            return alike
        return [one for one in alike if one.text == run.text or (one.counts and self._distance(run, one).is_close)]

    def _distance(self, run: Run, other: Run) -> Distance:
        if not run.check or not other.check:
            return _FAR._replace(is_in_another_job=bool(other.check))
        last_seen = LastSeen(StepName(*run.check.job, run.check.located.step.label), [run.tool], ())
        return distance_to(last_seen, other.check.surveyed, run.tool, self._head.repository)

    def _between(self, run: Run, other: Run, beside: Sequence[Run]) -> list[Difference]:
        subject, place = self._subject(run), self._place(other)
        scripts = [place.file, *self._scripts]
        before, after = self._base.setup(run.usage), self._head.setup(other.usage)
        comparison = Comparison(before, after, self._change, subject, place, scripts)
        found = [*self._reach(run, other), *comparison.differences([self._head.setup(one.usage) for one in beside])]
        if why := other.flaw or (not run.doubt and other.doubt):
            words = [word for word in other.text.split() if word not in run.text.split()]
            place = self._change.place_of(
                [*words, other.text, other.text.partition(" ")[0], "exit"], [*scripts, *after.looked_at], place
            )
            state = "can't fail" if other.flaw else "may not fail"
            found.insert(
                0,
                Difference(
                    Level.WEAKER, Kind.COMMAND, run.tool, subject, run.text, f"{other.text} ({state})", why, place
                ),
            )
        if (
            run.check
            and other.check
            and "retry" in other.check.located.step.action
            and not run.check.located.step.action
        ):
            why = "A failure is tried again, which can hide a flaky one."
            found.append(
                Difference(
                    Level.NOTED, Kind.COMMAND, run.tool, subject, run.text, other.check.located.step.action, why, place
                )
            )
        return found

    def _reach(self, run: Run, other: Run) -> list[Difference]:
        if not run.check or not other.check or not (self._has_new_wiring or self._change.moves):
            return []
        return Reach(run.check, other.check, run.tool, self._change).differences(partial(self._bearing_on, run))

    def _bearing_on(self, run: Run) -> list[tuple[str, str]]:
        """List the files whose change the run may catch. For tests, that is all code in their language."""
        setup, kinds = self._base.setup(run.usage), knowledge_of(run.tool).files_for()
        if run.tool.startswith(GATE):
            return self._change.existing(ALL_FILES if run.tool != f"{GATE} run" else (shared()["source-files"],))
        roles = catalog().tools[run.tool].roles if run.tool in catalog().tools else ()
        if run.is_known and knowledge_of(run.tool).checks.get("") and not any("test" in role for role in roles):
            return [pair for pair in self._change.existing(kinds) if setup.checks(pair[0])]
        own = (
            [old for old, _ in self._change.existing(kinds) if setup.checks(old)]
            if run.is_known and kinds != ALL_FILES
            else []
        )
        suffixes, aside = {posixpath.splitext(path)[1] for path in own}, set(shared()["folders-without-code"])
        return [
            (old, new)
            for old, new in self._change.existing((shared()["source-files"],))
            if lies_below(old, run.usage.folder)
            and aside.isdisjoint(old.split("/")[:-1])
            and (not own or posixpath.splitext(old)[1] in suffixes)
        ]

    def _without_a_successor(self, run: Run) -> Iterator[Difference]:
        known = catalog().tools.get(run.tool)
        if run.tool == f"{GATE} run":  # What matters is which controls no step runs.
            return
        if known and not known.commands and run.check:  # It only starts other tools, which speak for themselves.
            inner = {one.tool for one in self._base.runs if one.check is run.check and one is not run}
            if any(one.check and one.counts for tool in inner for one in self._fresh.get(tool, ())):
                return
        if self._its_files_went_too(run):
            yield self._gone(run, Level.NOTED, GONE, "The files that it checked are gone too.")
        elif taking_over := self._taking_over(run):
            other, why = taking_over
            yield self._gone(run, Level.NOTED, other.text, why)._replace(place=self._place(other))
            yield from (one for one in self._reach(run, other) if one.is_weaker)
        else:
            yield self._gone(run, Level.WEAKER, GONE, self._why_it_is_gone(run))

    def _why_it_is_gone(self, run: Run) -> str:
        if not run.check:
            return "The hook is gone, or runs only in another stage."
        file, job = run.check.job
        if file not in self._head.repository.workflow_files:
            what = f"The workflow {quote(file)} is gone"
        elif run.check.job not in self._head.by_job:
            what = f"The job {quote(job)} is gone"
        elif any(step.located.step.label == run.check.located.step.label for step in self._head.by_job[run.check.job]):
            what = f"The step no longer runs {quote(run.tool)}" + (
                " with a threshold" if knowledge_of(run.tool).needs else ""
            )
        else:
            what = "The step is gone"
        return f"{what}, and nothing that this change adds or edits takes over."

    def _its_files_went_too(self, run: Run) -> bool:
        change, setup = self._change, self._base.setup(run.usage)
        kinds = setup.knowledge.files_for()
        deleted = (path for path in change.changed if path in change.old.entries and not change.now(path))
        had_some = any(any(path_matches(glob, path) for glob in kinds) and setup.checks(path) for path in deleted)
        return had_some and not any(setup.checks(old) for old, _ in change.existing(kinds))

    def _taking_over(self, run: Run) -> tuple[Run, str] | None:
        """Find another tool that may do the run's work now, with the sentence that says why."""
        tools = catalog().tools
        names = {run.tool, run.hook.id if run.hook and not run.is_known else run.tool}
        stand_ins = {
            *(catalog().stand_ins_for(run.tool) if run.tool in tools else ()),
            *(tool.name for tool in tools.values() if names & {*tool.replaces}),
        }
        fresh = [one for own in self._fresh.values() for one in own]
        reconfigured = [
            same
            for old in self._base.runs
            if old.tool in stand_ins
            and (same := self._same.get(id(old)))
            and self._head.setup(same.usage).facts - self._base.setup(old.usage).facts
        ]
        others = [
            one
            for one in (*fresh, *reconfigured)
            if (one.check or not run.check) and one.counts and not one.tool.startswith(GATE)
        ]
        old_tools = {(one.tool, one.check and one.check.job) for one in self._base.runs}
        old_anywhere = {(one.tool, one.text) for one in self._base.runs}
        new = [
            one
            for one in others
            if (one.tool, one.check and one.check.job) not in old_tools and (one.tool, one.text) not in old_anywhere
        ]
        for other in sorted((one for one in others if one.tool in stand_ins), key=partial(self._distance, run)):
            return other, f"{quote(other.tool)} takes over, and can do the same work. Its rules may differ."
        if run.tool.startswith(GATE):
            return None
        for other in (one for one in new if one.check and one.check.is_a_call):
            return other, "The call of another repository's workflow may take over. The gate can't see its steps."
        for other in new:
            is_near = (
                self._distance(run, other).is_close
                if run.check
                else not other.check and not (run.is_known or other.is_known) and _are_of_one_repository(run, other)
            )
            if is_near and not (run.is_known and other.is_known):
                return (
                    other,
                    f"{quote(other.tool)} stands in its place. The gate can't tell whether that does the same.",
                )
        return None

    def _gone(self, run: Run, level: Level, after: str, why: str) -> Difference:
        change = self._change
        if run.check and any(
            step.located.step.run == run.check.located.step.run and step.located.step.run
            for step in self._head.by_job.get(run.check.job, ())
        ):
            place = change.place_of(
                [run.text, run.tool, run.text.partition(" ")[0]], self._scripts, change.place_now(run.check.place)
            )
        elif run.check:
            place = change.place_now(run.check.place)
        else:
            place = change.place_of(
                [run.hook.id if run.hook else ""], [self._subject(run)], Place(self._subject(run), 1)
            )
        return Difference(level, Kind.CHECK, run.tool, self._subject(run), run.text, after, why, place)

    def _subject(self, run: Run) -> str:
        return run.check.subject if run.check else run.hook.file if run.hook else ""

    def _place(self, run: Run) -> Place:
        if run.hook and (not run.check or self._change.has_changed(run.hook.file)):
            return Place(run.hook.file, getattr(run.hook.keys, "line", 1))
        assert run.check
        return run.check.located.workflow.place(run.check.located.step.run_line)


def _are_of_one_repository(run: Run, other: Run) -> bool:
    return bool(run.hook and other.hook and (run.hook.id in other.hook.id or other.hook.id in run.hook.id))


def _is_in_the_same_place(run: Run, other: Run) -> bool:
    if not run.check or not other.check:
        return False
    return run.check.subject == other.check.subject


def _unchanged_runs(before: Sequence[Run], after: Sequence[Run]) -> dict[int, Run]:
    """Pair the runs that do the same in the same job, first those in a step of the same name. Each is used once."""
    same: dict[int, Run] = {}
    for place in (lambda check: check.subject, lambda check: check.job):
        taken = set(map(id, same.values()))
        waiting = defaultdict(list)
        for run in reversed([run for run in after if id(run) not in taken]):
            waiting[run.identity, run.check and place(run.check)].append(run)
        for run in (run for run in before if id(run) not in same):
            if alike := waiting.get((run.identity, run.check and place(run.check))):
                same[id(run)] = alike.pop()
    return same
