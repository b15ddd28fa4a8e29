"""The stages of one `init`: draft, ask, try, write, wire and report."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from verdict_gate.audit.survey import AuditedStep, Survey, survey
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.spec import WORKFLOWS_FOLDER, Control, Manifest
from verdict_gate.core.text import first_few, plural, quote, sentences
from verdict_gate.gate.run import CANCELLED
from verdict_gate.gate.select import matching_ids
from verdict_gate.init.draft import Draft
from verdict_gate.init.drafter import Drafter, Scope
from verdict_gate.init.log import InitLog
from verdict_gate.init.manifest import load_drafts, read_old_manifest, require_room_to_append
from verdict_gate.init.next_steps import NextSteps, next_steps
from verdict_gate.init.report import InitReport, red_controls, rows_of, state_of
from verdict_gate.init.trials import Trials, select_drafts, try_drafts
from verdict_gate.init.update import Updater
from verdict_gate.init.wire import wire
from verdict_gate.manifest.edit import text_of
from verdict_gate.manifest.load import decode
from verdict_gate.output.escape import log_line
from verdict_gate.output.log import Log
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit, GateRun
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.files import write_whole_file

GIVE_COMMANDS = "Give each command that checks the project, as in `verdict-gate init --run 'make lint'`."


class Request(NamedTuple):
    path: str
    commands: list[str]
    scope: Scope
    uses: str  # The action to put into the workflows. If it is empty, the steps are only printed.
    is_dry_run: bool


class Init:
    def __init__(self, request: Request, context: Context, log: Log) -> None:
        self._request, self._scope, self._context, self._log = request, request.scope, context, log
        self._init_log = InitLog(log, context.redactor)
        self._repository = Repository(context)
        self._old = read_old_manifest(request.path)
        self._before = self._survey(self._old.manifest)
        self._drafter = Drafter(self._old, self._before, request.scope, context)
        self._writes = not (request.is_dry_run or request.scope.is_this_job)

    def run(self, ask: Callable[[str], None] | None) -> InitReport:
        """`ask` raises UsageError unless the user agrees."""
        trials = Trials(self._drafts())
        if trials.drafts:
            require_room_to_append(self._old)
            self._show_plan(trials.drafts)
        if trials.drafts and not self._request.is_dry_run:
            if ask:
                ask(f"Go on, and write {log_line(quote(self._old.path))}?" if self._writes else "Go on?")
            may_copy = self._scope.updates or "workspace" not in self._old.document
            trials = try_drafts(
                trials.drafts, self._old, self._repository, self._context, self._init_log, may_copy=may_copy
            )
        if self._context.stop.is_set() and not trials.problems:
            trials = trials._replace(problems=(CANCELLED,))
        return self._close(trials)

    def _survey(self, manifest: Manifest | None) -> Survey:
        return survey(manifest, self._repository, self._context.workdir).or_refuse()

    def _drafts(self) -> list[Draft]:
        commands, only = self._request.commands, self._scope.only
        if not (commands or self._repository.workflow_files or (self._scope.updates and self._old.controls)):
            raise UsageError(Problem(f"There is no workflow in {quote(WORKFLOWS_FOLDER)}. {GIVE_COMMANDS}"))
        if self._scope.updates:
            drafts = Updater(self._drafter, self._before, self._scope, self._context.workdir).drafts(commands)
        else:
            drafts = list(self._drafter.for_commands(commands) if commands else self._drafter.for_steps())
        if not only:
            return drafts
        chosen = matching_ids([*(control.id for control in self._old.controls), *(draft.id for draft in drafts)], only)
        # What may have taken a chosen control's place is tried with it.
        guesses = {
            (tool, name[:3]) for one in self._before.controls if one.id in chosen for tool, name in one.trace.guesses
        }
        return [
            draft
            for draft in drafts
            if (draft.old or draft).id in chosen
            or (not draft.old and draft.step and (draft.tool, draft.step[:3]) in guesses)
        ]

    def _show_plan(self, drafts: Sequence[Draft]) -> None:
        """A fallback may run another command, so those are listed too."""
        controls: list[Control] = []
        for turn in range(1 + max(len(draft.fallbacks) for draft in drafts)):
            tries = [(draft, *draft.fallbacks)[min(turn, len(draft.fallbacks))] for draft in drafts]
            if to_try := [draft for draft in tries if draft.is_open]:
                controls += select_drafts(
                    to_try, load_drafts(tries, self._old)[1], self._repository, self._context
                ).controls
        if controls:
            self._init_log.plan(controls, self._context.workdir)

    def _close(self, trials: Trials) -> InitReport:
        drafts, problems = trials.drafts, list(trials.problems)
        has_a_text = any(not draft.is_for_another_leg for draft in drafts)
        content, manifest = load_drafts(drafts, self._old) if has_a_text else (self._old.content, self._old.manifest)
        is_changed = content != self._old.content
        unwritten = self._write(content) if content and is_changed and self._writes else None
        found = self._survey(manifest)
        steps = [] if self._request.commands else list(filter(self._is_in_scope, found.steps))
        red = {} if problems else self._red(drafts, steps, found)
        is_about_all_steps = not (problems or self._request.commands or self._scope.is_this_job)
        warnings = found.warnings if is_about_all_steps else []
        if self._request.is_dry_run:
            self._log.say("\n")
            self._init_log.not_run(drafts)
            drafted = {draft.id for draft in drafts}
            self._init_log.findings([], steps, [], {name: why for name, why in red.items() if name not in drafted})
        else:
            self._log.say("\n")
            self._init_log.findings(drafts, [] if problems else steps, warnings, red)
        is_shown = unwritten or self._scope.is_this_job or (self._scope.updates and not self._request.is_dry_run)
        if content and is_shown:
            before, after = decode(self._old.content or b"", ""), decode(content, "")
            self._init_log.difference(self._old.path, before, after, is_to_copy=not self._writes or bool(unwritten))
        problems += [unwritten] if unwritten else []
        left = NextSteps() if problems or not manifest else self._next_steps(found)
        code, more = (GateExit.ERROR, []) if problems else self._verdict(drafts, found, red)
        run = GateRun(problems=(*problems, *more), forced_exit=GateExit.ERROR if problems else None)
        title = self._headline(drafts, is_written=is_changed and not unwritten, is_whole=not problems)
        to_copy = list(self._to_copy(drafts, manifest, left)) if manifest and self._scope.is_this_job else []
        redactor = self._context.redactor
        return InitReport(run.masked(redactor), code, title, list(rows_of(drafts, steps, red)), to_copy, redactor)

    def _is_in_scope(self, step: AuditedStep) -> bool:
        return self._drafter.is_in_scope(step.surveyed and step.surveyed.located)

    def _red(self, drafts: Sequence[Draft], steps: Sequence[AuditedStep], found: Survey) -> dict[str, str]:
        """The reason of one whose tool has left its step ends with the command that removes it."""
        red = red_controls(drafts, steps, found.bypassed)
        for control in (one for one in found.controls if one.id in red and one.id not in found.bypassed):
            if control.trace.is_lost and not control.trace.guesses and red[control.id] == control.trace.remark:
                red[control.id] = sentences(
                    red[control.id], found.commands.to_settle(control.id, control.trace.init_flags)
                )
        return red

    def _write(self, content: bytes) -> Problem | None:
        """If the manifest can't be written, the caller prints the change, so that the trials' time is not lost."""
        try:
            if not self._old.has_changed():
                write_whole_file(self._old.path, content)
                return None
            cause = "was changed in the meantime"
        except OSError as error:
            cause = f"can't be written ({error.strerror})"
        return Problem(f"{quote(self._old.path)} {cause}. Make the change above by hand, or run `init` again.")

    def _next_steps(self, found: Survey) -> NextSteps:
        """Put into the workflows what they lack, or print it. Return what is left to the user."""
        left = next_steps(found, self._request.uses or found.gate_steps.uses)
        if self._scope.is_this_job:
            left = NextSteps([step for step in left.steps if self._drafter.is_in_scope(step.beside)])
        if self._request.uses:
            edits, left, reasons = wire(left, self._repository.root, is_dry_run=self._request.is_dry_run)
            for edit in edits:
                self._init_log.difference(*edit)
            for path, reason in reasons:
                self._init_log.left_alone(path, reason)
        if self._request.uses or not self._request.is_dry_run:
            self._log.say(left.text)
        return left

    def _verdict(self, drafts: Sequence[Draft], found: Survey, red: dict[str, str]) -> tuple[GateExit, list[Problem]]:
        problems = [] if self._request.commands else list(found.unreadable)
        if self._request.is_dry_run:
            return GateExit.PASS, problems
        if red:
            advice = "Mend the check, or give the control a `skip` that says why it may stay so."
            return GateExit.VIOLATION, [
                *problems,
                Problem(f"The gate is red for {', '.join(map(quote, red))}. {advice}"),
            ]
        if failed := [quote(draft.id) for draft in drafts if draft.is_in_use and draft.skip and draft.facts]:
            problems.append(Problem(f"{first_few(failed)} could not be verified here. The log says why."))
        if problems:
            return GateExit.ERROR, problems
        if any(draft.is_for_another_leg for draft in drafts):
            return GateExit.PASS, []
        if not found.manifest:
            return GateExit.ERROR, [Problem(f"No check was found that a control could name. {GIVE_COMMANDS}")]
        has_only_new_skips = (
            drafts and all(draft.skip and not draft.old for draft in drafts) and not self._scope.updates
        )
        if has_only_new_skips or all(control.skip for control in found.controls):
            return GateExit.ERROR, [Problem("Nothing could be verified. Each `skip` in the manifest says what to do.")]
        return GateExit.PASS, []

    def _headline(self, drafts: Sequence[Draft], *, is_written: bool, is_whole: bool) -> str:
        path, counts = quote(self._old.path), Counter(map(state_of, drafts))
        if self._request.is_dry_run:
            return f"This dry run would try {plural(counts['proved'], 'control')}. Nothing was run or written"
        states = ", ".join(f"{count:,} {state}" for state, count in counts.items())
        if not is_whole:
            return (
                f"Wrote only the {plural(len(drafts), 'control')} proved so far to {path}"
                if is_written and self._writes
                else "Nothing was written"
            )
        if not drafts:
            return f"There is nothing to add to {path}, so nothing was run"
        if not is_written:
            return f"{path} stays as it is: {states}"
        if self._scope.is_this_job:
            return f"Controls to copy into {path}: {states}"
        return (
            f"Updated {path}: {states}"
            if self._scope.updates and self._old.controls
            else f"Wrote {plural(len(drafts), 'control')} to {path}: {states}"
        )

    def _to_copy(self, drafts: Sequence[Draft], manifest: Manifest, left: NextSteps) -> Iterator[tuple[str, str, str]]:
        old = self._old.manifest.text if self._old.manifest else ""
        by_id = {control.id: text_of(manifest.text, control.origin) for control in manifest.controls}
        own = [draft for draft in drafts if draft.id in by_id and not draft.is_for_another_leg]
        if new := [by_id[draft.id] for draft in own if not draft.old]:
            yield f"Add these controls to {quote(self._old.path)}:", "\n\n".join(new), "toml"
        for draft in own:
            if draft.old and by_id[draft.id] != text_of(old, draft.old.origin):
                yield f"Put this in place of the control {quote(draft.old.id)}:", by_id[draft.id], "toml"
        if any(draft.to_copy for draft in own):
            yield (
                "The manifest needs this table, in place of any that it has:",
                text_of(manifest.text, ("workspace",)),
                "toml",
            )
        for step in left.steps:
            yield (
                f"Then put this step in place of the one that ran `init`, in {step.job}:",
                "\n".join(step.lines),
                "yaml",
            )
