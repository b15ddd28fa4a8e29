"""The controls that run in a copy: first a baseline in a clean one, and then the plant or the sweep."""

from collections.abc import Iterator, Sequence
from functools import partial

from verdict_gate.core.judge import judge
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.secrets import secrets_of_dotenv
from verdict_gate.core.spec import UPDATE, Control, Manifest
from verdict_gate.core.text import first_few, quote, sentences
from verdict_gate.core.verdict import Attempt
from verdict_gate.faults.edits import resolve_edits
from verdict_gate.faults.swept_files import SweptFiles, candidates_in, resolve_sweep
from verdict_gate.gate.attempt import reader_for
from verdict_gate.gate.baseline import Baseline, Baselines, baseline_reason, what_the_copy_lacks
from verdict_gate.gate.copy_site import refuse_to_keep_a_link, with_user_paths
from verdict_gate.gate.facts import Facts, MissingPaths, repeated
from verdict_gate.gate.plant import PlantedRun, run_plant
from verdict_gate.gate.replay import attempt_unplanted, leftovers_of_its_own
from verdict_gate.gate.sweep import run_sweep
from verdict_gate.gate.threshold import run_threshold
from verdict_gate.manifest.rules import ADVICE_ON_ECHOED_PLANT
from verdict_gate.process.context import Context
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.copy import Copy
from verdict_gate.workspace.dotenv import dotenv_variables
from verdict_gate.workspace.errors import NotCopied, NotPlanted, copy_errors_as_not_planted
from verdict_gate.workspace.git import without_repository_variables
from verdict_gate.workspace.pool import CopyPool
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.watch import Watch


def all_variables(manifest: Manifest, selected: Sequence[Control], context: Context) -> list[tuple[str, str]]:
    """List the variables that any control in a copy gets. The copy is then the same whichever of them are selected.

    That does not go for a step's own variables, as only the selected steps have been read.
    """
    commands = [
        one for control in (*manifest.controls, *selected) if control.runs_in_a_copy for one in control.commands
    ]
    of_steps = dict.fromkeys(variable for command in commands for variable in command.step_env or ())
    own = dict.fromkeys(variable for command in commands for variable in command.env)
    return [*without_repository_variables(context.env).items(), *with_user_paths(of_steps, context), *own]


def resolve_plant(control: Control, snapshot: Snapshot) -> Changes | SweptFiles:
    """Work out what the control's plant changes, or its sweep's files. Raise NotPlanted if it can't be planted."""
    user = snapshot.contents.user
    if any(user.to_repo_path(command.cwd).split("/")[0] == ".." for command in control.commands):
        if control.checker.step:
            which = "The step, or a fixer before it," if control.job.fixers else "The step"
            raise NotPlanted(f"{which} runs outside the copy. Give it a `working-directory` inside the checkout.")
        raise NotPlanted("`cwd` leads outside the copy. Name a folder inside the tree.")
    refuse_to_keep_a_link(control.checker, snapshot)
    if control.sweep:
        return resolve_sweep(control.sweep, candidates_in(snapshot))
    changes = resolve_edits(control.plant, snapshot) if control.plant else Changes({}, {})
    # The manifest's own rules have seen the text of every edit but a patch.
    if control.checker.seeks_messages and any(changes.adds(wanted.message) for wanted in control.finding):
        raise NotPlanted(f"The message in `finding` is part of the text that the plant adds. {ADVICE_ON_ECHOED_PLANT}")
    return changes


class ControlsInCopies:
    """Runs those of one gate run. Several workers may use it at once."""

    def __init__(self, manifest: Manifest, controls: Sequence[Control], context: Context) -> None:
        """Take the snapshot now, before any control can change the user's tree."""
        self._settings = manifest.workspace
        self._context = context
        self._why_no_copy = ""
        # By id, what changed in the user's tree while a control ran. It stays here only if that control never finished.
        self.changes_to_report: dict[str, str] = {}
        try:
            variables = all_variables(manifest, controls, context)
            leftovers = any(control.job.has_leftovers for control in controls)
            self._pool = CopyPool(self._settings, variables, context, leftovers=leftovers)
        except NotPlanted as error:
            self._why_no_copy = str(error)
        else:
            self._baselines = Baselines(controls, self._pool, context)
            self._watch = Watch(self._pool.snapshot)
            context.redactor.add(secrets_of_dotenv(dotenv_variables(self._pool.snapshot)))

    def run(self, control: Control) -> Facts:
        if self._why_no_copy:
            return _not_planted(control, NotCopied(self._why_no_copy))
        with self._watch.watching(partial(self.changes_to_report.__setitem__, control.id)):
            facts = self._run_watched(control)
        return facts._replace(tree_changes=self.changes_to_report.pop(control.id, ""))

    def _run_watched(self, control: Control) -> Facts:
        try:
            fault = resolve_plant(control, self._pool.snapshot)
            with self._pool.lend() as copy:
                if control.is_planted:
                    return self._run_without_its_own_leftovers(control, copy, fault)
                return repeated(control.checker.repeat, partial(self._run_unplanted, control, copy))
        except NotPlanted as error:
            return _not_planted(control, error)

    def _run_unplanted(self, control: Control, copy: Copy, label: str) -> Facts:
        """Run a step that has no plant. It needs no baseline, but it is kept from the user's tree all the same."""
        command, readers = control.checker.command, [reader_for(control)]
        (attempt,) = attempt_unplanted(command, readers, control.job, copy, self._pool, self._context).attempts
        part = judge(control, attempt, label)
        if part.outcome is not Outcome.BROKEN:
            return Facts(control, part, attempt)
        missing = self._what_it_lacks(attempt)
        part = part._replace(
            reason=sentences(part.reason, missing.advice), init_flags=UPDATE if missing.to_copy else ()
        )
        return Facts(control, part, attempt, missing=missing)

    def _what_it_lacks(self, failure: Attempt) -> MissingPaths:
        with copy_errors_as_not_planted():
            return what_the_copy_lacks(failure, self._settings, self._pool.snapshot, self._context)

    def _run_without_its_own_leftovers(self, control: Control, copy: Copy, fault: Changes | SweptFiles) -> Facts:
        """What the real step left may make it idle here, as a target does for make. Only a failure is worth a look."""
        facts = self._run_planted(control, self._baselines, copy, fault)
        if facts.outcome in (Outcome.OK, Outcome.BASELINE_FAILED) or facts.exit is None:
            return facts
        if not (own := leftovers_of_its_own(control, copy, self._pool, self._context)):
            return facts
        control = control._replace(job=control.job._replace(made_after=control.job.made_after | own))
        return self._run_planted(control, Baselines([control], self._pool, self._context), copy, fault)

    def _run_planted(self, control: Control, baselines: Baselines, copy: Copy, fault: Changes | SweptFiles) -> Facts:
        baseline = baselines.get(control, copy)
        if failure := baseline.failures.get(control.id):
            missing = self._what_it_lacks(failure)
            part = Part("baseline", Outcome.BASELINE_FAILED, baseline_reason(control, failure, missing))
            part = part._replace(init_flags=UPDATE if missing.to_copy else ())
            return Facts(control, part, failure, missing=missing)
        run = PlantedRun(control, baseline, copy, self._pool, self._context)
        if isinstance(fault, Changes):
            run_once = partial(run_plant, run, fault)
        else:
            run_once = partial(run_threshold if fault.sweep.is_for_a_threshold else run_sweep, run, fault)
        facts = repeated(control.checker.repeat, run_once).warned([control.reading.what_stays_installed])
        if facts.outcome is Outcome.OK and (command := control.reading.action_command):
            reason = sentences(facts.part.reason, f"That proves {quote(command)}, the command that the action runs.")
            facts = facts._replace(part=facts.part._replace(reason=reason))
        return facts.doubted(self._doubts(control, baseline))

    def _doubts(self, control: Control, baseline: Baseline) -> Iterator[str]:
        yield from control.reading.doubts
        if baseline.kept and baseline.kept.is_empty:
            folders = first_few(map(quote, control.checker.keep))
            yield f"`keep` names {folders}, but the baseline built nothing there. Correct the path, or remove the key."


def _not_planted(control: Control, error: NotPlanted) -> Facts:
    """If a stock sweep's own `files` no longer fit, `init` can look for the folder in which its step now runs."""
    has_no_copy, sweep = isinstance(error, NotCopied), control.sweep
    may_have_moved = sweep and sweep.fault and not sweep.has_default_files and control.checker.step and not has_no_copy
    part = Part("plant", Outcome.NOT_PLANTED, str(error), init_flags=UPDATE if may_have_moved else ())
    return Facts(control, part, has_no_copy=has_no_copy)
