"""A control with a plant or a sweep: first a baseline in a clean copy, then its runs in a copy with the fault."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from verdict_gate.core.judge import judge, judge_among_neighbours
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Place
from verdict_gate.core.secrets import secrets_of_dotenv
from verdict_gate.core.spec import Control, Manifest
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.core.verdict import Attempt
from verdict_gate.faults.edits import resolve_edits
from verdict_gate.faults.swept_files import SweptFiles, resolve_sweep
from verdict_gate.gate.attempt import attempt_together, neighbour_readers
from verdict_gate.gate.baseline import Baseline, Baselines, baseline_reason, what_the_copy_lacks
from verdict_gate.gate.copy_site import attempt_unplanted, in_copy, refuse_to_keep_a_link, with_user_paths
from verdict_gate.gate.plain import reader_for, repeated
from verdict_gate.gate.reading import earlier_commit_named, plant_warnings, why_history_hid_the_plant
from verdict_gate.gate.recorder import Recorder
from verdict_gate.gate.sweep import SweepRunner
from verdict_gate.manifest.rules import ADVICE_ON_ECHOED_PLANT
from verdict_gate.process.context import Context
from verdict_gate.results.record import Result
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.copy import Copy
from verdict_gate.workspace.dotenv import dotenv_variables
from verdict_gate.workspace.errors import NotCopied, NotPlanted, copy_errors_as_not_planted
from verdict_gate.workspace.git import without_repository_variables
from verdict_gate.workspace.paths import from_repo_root
from verdict_gate.workspace.pool import CopyPool
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.watch import Watch

_ONLY_THE_COPY_IS_ACCEPTED = (
    "git refuses your checkout, as it does one with another owner, but it accepts the copy. So a check that asks git "
    "for its files may see none in CI. Add the checkout to git's `safe.directory`."
)


def all_variables(manifest: Manifest, selected: Sequence[Control], context: Context) -> list[tuple[str, str]]:
    """List the variables that any planted control gets. The copy is then the same whichever of them are selected.

    That does not go for a step's own variables, as only the selected steps have been read.
    """
    commands = [control.checker.command for control in (*manifest.controls, *selected) if control.runs_in_a_copy]
    of_steps = dict.fromkeys(variable for command in commands for variable in command.step_env or ())
    own = dict.fromkeys(variable for command in commands for variable in command.env)
    return [*without_repository_variables(context.env).items(), *with_user_paths(of_steps, context), *own]


def resolve_plant(control: Control, snapshot: Snapshot) -> Changes | SweptFiles:
    """Work out what the control's plant changes, or its sweep's files. Raise NotPlanted if it can't be planted."""
    user = snapshot.contents.user
    if user.to_repo_path(control.checker.command.cwd).split("/")[0] == "..":
        if control.checker.step:
            raise NotPlanted("The step runs outside the copy. Give it a `working-directory` inside the checkout.")
        raise NotPlanted("`cwd` leads outside the copy. Name a folder inside the tree.")
    refuse_to_keep_a_link(control.checker, snapshot)
    if control.sweep:
        return resolve_sweep(control.sweep, snapshot)
    changes = resolve_edits(control.plant, snapshot) if control.plant else Changes({}, {})
    # The manifest's own rules have seen the text of every edit but a patch.
    if control.checker.seeks_messages and any(changes.adds(wanted.message) for wanted in control.finding):
        raise NotPlanted(f"The message in `finding` is part of the text that the plant adds. {ADVICE_ON_ECHOED_PLANT}")
    return changes


class PlantedControls:
    """Runs the planted controls of one gate run. Several workers may use it at once."""

    def __init__(self, manifest: Manifest, controls: Sequence[Control], context: Context, recorder: Recorder) -> None:
        """Take the snapshot now, before any control can change the user's tree."""
        self._settings = manifest.workspace
        self._context = context
        self._recorder = recorder
        self._why_no_copy = ""
        # By id, what changed in the user's tree while a control ran. It stays here only if that control never finished.
        self.changes_to_report: dict[str, str] = {}
        try:
            self._pool = CopyPool(self._settings, all_variables(manifest, controls, context), context)
        except NotPlanted as error:
            self._why_no_copy = str(error)
        else:
            self._baselines = Baselines(controls, self._pool, context)
            self._watch = Watch(self._pool.snapshot)
            context.keep_secret(secrets_of_dotenv(dotenv_variables(self._pool.snapshot.contents)))

    def run(self, control: Control) -> Result:
        if self._why_no_copy:
            return self._not_planted(control, NotCopied(self._why_no_copy))
        with self._watch.watching(partial(self.changes_to_report.__setitem__, control.id)):
            result = self._run_watched(control)
        if changes := self.changes_to_report.pop(control.id, ""):
            return self._recorder.warned(result, [changes])._replace(has_changed_the_tree=True)
        return result

    def _run_watched(self, control: Control) -> Result:
        try:
            fault = resolve_plant(control, self._pool.snapshot)
            with self._pool.lend() as copy:
                return self._run_in(copy, control, fault) if control.is_planted else self._run_unplanted(copy, control)
        except NotPlanted as error:
            return self._not_planted(control, error)

    def _not_planted(self, control: Control, error: NotPlanted) -> Result:
        result = self._recorder.result(control, Part("plant", Outcome.NOT_PLANTED, str(error)))
        return result._replace(has_no_copy=isinstance(error, NotCopied))

    def _run_unplanted(self, copy: Copy, control: Control) -> Result:
        """Run a step that has no plant. It needs no baseline, but it is kept from the user's tree all the same."""

        def run_once(label: str) -> Result:
            command, readers = control.checker.command, [reader_for(control)]
            (attempt,) = attempt_unplanted(command, readers, copy, self._pool, self._context).attempts
            return self._recorder.result(control, judge(control, attempt, label), attempt)

        return repeated(control.checker.repeat, run_once)

    def _run_in(self, copy: Copy, control: Control, fault: Changes | SweptFiles) -> Result:
        baseline = self._baselines.get(control, copy)
        if failure := baseline.failures.get(control.id):
            with copy_errors_as_not_planted():
                lack = what_the_copy_lacks(failure, self._settings, self._pool.snapshot, self._context)
            part = Part("baseline", Outcome.BASELINE_FAILED, baseline_reason(control, failure, lack))
            return self._recorder.result(control, part, failure)._replace(lack=lack)
        command, site = in_copy(control.checker.command._replace(python_path=baseline.python_path), copy, self._context)
        # The commits that the gate adds must not give a check the parent that it never has in CI.
        absent_commit = earlier_commit_named(control, baseline.output) if self._pool.checkout_has_depth_one else ""
        in_baseline, hidden = (
            baseline.other_tools.get(control.id, ()),
            why_history_hid_the_plant(control, absent_commit),
        )
        readers = [reader_for(control.with_command(command), baseline.crashes), *neighbour_readers(control)]

        def attempt_with(changes: Changes, timeout: float) -> list[Attempt]:
            self._pool.prepare_plant(
                copy,
                baseline.kept,
                baseline.left_over,
                changes,
                commits=bool(control.commit),
                cuts_history=bool(absent_commit),
            )
            return attempt_together(command._replace(timeout=timeout), readers, site, self._context)

        def run_plant(changes: Changes, label: str) -> Result:
            attempt, *other_tools = attempt_with(changes, command.timeout)
            part = judge_among_neighbours(judge(control, attempt, label), control, attempt, other_tools, in_baseline)
            if part.outcome is Outcome.MISSED:
                part = self._at_the_planted_line(part, changes)
            if part.outcome in (Outcome.MISSED, Outcome.FALSE_SUCCESS):
                part = part._replace(reason=sentences(part.reason, hidden))
            result = self._recorder.result(control, part, attempt)
            return result._replace(diff=self._recorder.excerpt(changes.diff())) if result.failed else result

        run_once: Callable[[str], Result]
        if isinstance(fault, Changes):
            run_once = partial(run_plant, fault)
        else:
            snapshot = self._pool.snapshot
            run_once = SweepRunner(control, fault, snapshot, self._recorder, attempt_with, in_baseline, hidden).run
        result = repeated(control.checker.repeat, run_once)
        return self._recorder.with_warnings(result, self._warnings(control, baseline))

    def _at_the_planted_line(self, part: Part, changes: Changes) -> Part:
        if first := changes.first_line():
            path, line = first
            return part._replace(
                place=from_repo_root(Place(self._pool.snapshot.contents.user.full(path), line), self._context)
            )
        return part

    def _warnings(self, control: Control, baseline: Baseline) -> Iterator[str]:
        yield from plant_warnings(control, has_active_environment="VIRTUAL_ENV" in self._context.env)
        if self._pool.git_accepts_only_the_copy:
            yield _ONLY_THE_COPY_IS_ACCEPTED
        if baseline.kept and baseline.kept.is_empty:
            folders = first_few(map(quote, control.checker.keep))
            yield f"`keep` names {folders}, but the baseline built nothing there. Correct the path, or remove the key."
