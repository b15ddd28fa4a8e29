"""A control with a plant: first a baseline in a clean copy, then its runs in a copy that holds the fault."""

import os
from collections.abc import Mapping

from verdict_gate.core.judge import judge
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Place
from verdict_gate.core.result import Part, Result
from verdict_gate.core.spec import Control, Expect, WorkspaceSettings
from verdict_gate.core.text import sentences
from verdict_gate.core.verdict import Attempt, Verdict, how_output_ends
from verdict_gate.gate.places import from_repo_root
from verdict_gate.gate.plain_control import attempt_control, repeated
from verdict_gate.gate.python_path import why_python_path_failed
from verdict_gate.gate.recorder import Recorder
from verdict_gate.gate.shared_work import SharedWork
from verdict_gate.gate.site import Site
from verdict_gate.process.context import Context
from verdict_gate.workspace.edits import Changes, resolve_edits
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.pool import CopyPool
from verdict_gate.workspace.snapshot import Snapshot


def resolve_plant(control: Control, snapshot: Snapshot) -> Changes:
    """Work out what the control's plant changes. Raise NotPlanted if it can't be planted."""
    if snapshot.to_repo_path(control.checker.command.cwd).split("/")[0] == "..":
        raise NotPlanted("`cwd` leads outside the copy. Name a folder inside the tree.")
    return resolve_edits(control.plant, snapshot)


class PlantedControls:
    """Runs the planted controls of one gate run. Several jobs may use it at once."""

    def __init__(self, settings: WorkspaceSettings, context: Context, recorder: Recorder) -> None:
        """Take the snapshot now, before any control can change the user's tree."""
        self._context = context
        self._recorder = recorder
        self._failed_baselines = SharedWork[Attempt | None]()
        self._pool: CopyPool | NotPlanted
        try:
            self._pool = CopyPool(settings, context)
        except NotPlanted as error:
            self._pool = error

    def run(self, control: Control) -> Result:
        if isinstance(self._pool, NotPlanted):
            return self._not_planted(control, self._pool)
        try:
            return self._run(control, self._pool)
        except NotPlanted as error:
            return self._not_planted(control, error)

    def _not_planted(self, control: Control, error: NotPlanted) -> Result:
        return self._recorder.result(control, Part("plant", Outcome.NOT_PLANTED, str(error)))

    def _run(self, control: Control, pool: CopyPool) -> Result:
        changes = resolve_plant(control, pool.snapshot)
        if baseline := self._failed_baseline(control, pool):
            part = Part("baseline", Outcome.BASELINE_FAILED, _baseline_reason(baseline))
            return self._recorder.result(control, part, baseline)

        def run_once(label: str) -> Result:
            attempt = self._attempt_in_copy(control, pool, changes.after)
            part = judge(control, attempt, label)
            if part.outcome is Outcome.MISSED:
                part = self._explain_miss(part, control, changes, pool.snapshot.repo_root)
            return self._recorder.result(control, part, attempt)

        result = repeated(control.checker.repeat, run_once)
        return result._replace(diff=self._recorder.excerpt(changes.diff())) if result.failed else result

    def _failed_baseline(self, control: Control, pool: CopyPool) -> Attempt | None:
        """Run the command without the plant, once for each distinct checker. Return the attempt unless it passed."""

        def run_baseline() -> Attempt | None:
            attempt = self._attempt_in_copy(control._replace(finding=()), pool, {})
            return None if attempt.verdict is Verdict.PASS else attempt

        # These three keys only judge a planted run, so checkers that differ in them share a baseline.
        checker = control.checker._replace(min_cases=0, strict=False, repeat=1)
        return self._failed_baselines.get((checker, control.expect is Expect.REFUSED), run_baseline)

    def _attempt_in_copy(self, control: Control, pool: CopyPool, changes: Mapping[str, bytes | None]) -> Attempt:
        with pool.lend(changes) as copy:
            site = Site(copy.workdir, pool.environment(copy), copy.to_user_paths, applies_python_path=True)
            return attempt_control(control, site, self._context)

    def _explain_miss(self, part: Part, control: Control, changes: Changes, repo_root: str) -> Part:
        """Point a missed run at the planted line, and add the cause if it is known."""
        files = [os.path.normpath(os.path.join(repo_root, path)) for path in changes.after]
        cause = why_python_path_failed(control.checker.command, self._context.workdir, files)
        part = part._replace(reason=sentences(part.reason, cause))
        if first := changes.first_line():
            path, line = first
            return part._replace(place=from_repo_root(Place(os.path.join(repo_root, path), line), self._context))
        return part


def _baseline_reason(baseline: Attempt) -> str:
    said = ["The baseline, which runs in a copy without the plant, did not pass.", baseline.reason]
    if baseline.verdict is Verdict.REFUSED:
        said.append(how_output_ends(baseline.observation))
    if baseline.verdict in (Verdict.DETECTED, Verdict.REFUSED):  # Any other verdict's reason has its own advice.
        said.append("Make the command pass without the plant.")
    if baseline.observation.ending.code != 0:
        said.append("If it passes in your own tree, see the manual's page on plants for what the copy lacks.")
    return sentences(*said)
