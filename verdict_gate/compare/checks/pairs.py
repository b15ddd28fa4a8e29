"""Which runs of the head may stand for a run of the base.

They are ranked by audit/successor.py, as are the steps that a control may follow. But a control has only its manifest
to go by, while here the old command is known, and so one can ask whether any new run is as strict.
"""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from verdict_gate.audit.successor import Distance, LastSeen, distance_to
from verdict_gate.compare.change import Change
from verdict_gate.compare.checks.runs import Basis, Run
from verdict_gate.compare.checks.side import Side
from verdict_gate.compare.checks.step import CheckStep
from verdict_gate.compare.settings.setting import folder_of
from verdict_gate.core.spec import WORKFLOWS_FOLDER, StepName


class Pairs:
    def __init__(self, base: Side, head: Side, change: Change) -> None:
        self.base, self.head, self.change = base, head, change
        self.unchanged: dict[Run, Run] = {}  # For a run of the base, the one that does the same in the same job.
        self._pair(lambda step: step.subject)
        self._pair(lambda step: step.job)
        taken = {
            new
            for old, new in self.unchanged.items()
            if not (old.step and new.step and new.step.has_more_reach_than(old.step))
        }
        self.fresh = [run for run in head.runs if run not in taken]  # Those that this change adds or edits.
        self._fresh_by_tool = defaultdict(list)
        for run in self.fresh:
            self._fresh_by_tool[run.tool].append(run)
        self._new_names = {posixpath.basename(old): posixpath.basename(new) for old, new in change.moves.items()}
        # The changed files in which a command may be written.
        self.scripts = [path for side in (head, base) for path in side.repository.texts if change.has_changed(path)]
        self.workflows = sorted(path for path in change.changed if path.startswith(f"{WORKFLOWS_FOLDER}/"))

    def fresh_like(self, run: Run) -> Sequence[Run]:
        """List the fresh runs of the same tool. A hook may go into a step, but no step into a hook that none runs."""
        names = dict.fromkeys((run.tool, self._new_names.get(run.tool, run.tool)))
        alike = [one for name in names for one in self._fresh_by_tool.get(name, ()) if one.step or not run.step]
        if not run.step:  # A step may run the hook in another stage.
            alike += (one for one in self.head.by_tool[run.tool] if one.hook and one.identity == run.identity)
        if run.basis is not Basis.WHOLE_STEP:
            alike = [one for one in alike if one.basis is Basis.TOOL or run.basis is not Basis.TOOL]
            return [one for one in alike if self._may_share_files(run, one)]
        return [one for one in alike if one.text == run.text or (one.counts and self.distance(run, one).is_close)]

    def sibling_of(self, run: Run) -> Run | None:
        """Find another run of the tool in what is still the same step."""
        others = self.head.by_tool[run.tool] if run.step and run.basis is not Basis.WHOLE_STEP else ()
        return next(
            (
                one
                for one in others
                if one.step and run.step and one.step.subject == run.step.subject and self._may_share_files(run, one)
            ),
            None,
        )

    def distance(self, run: Run, other: Run) -> Distance:
        if not run.step or not other.step:
            return Distance(True, bool(other.step), True, 0, True)
        last_seen = LastSeen(StepName(*run.step.job, run.step.located.step.label), [run.tool], ())
        return distance_to(last_seen, other.step.surveyed, run.tool, self.head.repository)

    def scripts_of(self, run: Run) -> list[str]:
        """List the changed files that may hold its command or its inputs, but not those of other packages."""
        own = [path for path in self.scripts if folder_of(path) == run.usage.folder != "."]
        return own or [*self.scripts, *self.workflows]

    def _may_share_files(self, run: Run, other: Run) -> bool:
        """The run in one package of a monorepo does not stand for that in another."""
        if run.usage.folder == other.usage.folder:
            return True
        old, new = self.base.setup(run), self.head.setup(other)
        files = [now for path, now in self.change.existing(old.knowledge.files_for()) if old.checks(path)]
        return not files or any(map(new.checks, files))

    def _pair(self, place_of: Callable[[CheckStep], Hashable]) -> None:
        """Each run of the head is used once."""
        taken, waiting = set(self.unchanged.values()), defaultdict(list)
        for run in (run for run in reversed(self.head.runs) if run not in taken):
            waiting[run.identity, run.step and place_of(run.step)].append(run)
        for run in (run for run in self.base.runs if run not in self.unchanged):
            if alike := waiting.get((run.identity, run.step and place_of(run.step))):
                self.unchanged[run] = alike.pop()
