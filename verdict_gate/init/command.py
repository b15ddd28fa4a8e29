"""The stages of one `init`: draft, ask, try, write, wire and report."""

from collections.abc import Callable, Sequence

from verdict_gate.audit.survey import Survey, survey
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.spec import WORKFLOWS_FOLDER, Control, Manifest
from verdict_gate.core.text import quote
from verdict_gate.gate.run import CANCELLED
from verdict_gate.gate.select import matching_ids
from verdict_gate.init.draft import Draft
from verdict_gate.init.drafter import Drafter
from verdict_gate.init.ending import InitEnding
from verdict_gate.init.log import InitLog
from verdict_gate.init.manifest import load_drafts, read_old_manifest, require_room_to_append
from verdict_gate.init.next_steps import NextSteps, next_steps
from verdict_gate.init.report import InitReport, blocks_to_copy
from verdict_gate.init.request import GIVE_COMMANDS, Request
from verdict_gate.init.trials import Trials, select_drafts, try_drafts
from verdict_gate.init.update import Updater
from verdict_gate.init.wire import wire
from verdict_gate.manifest.load import decode
from verdict_gate.output.escape import log_line
from verdict_gate.output.log import Log
from verdict_gate.process.context import Context
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.files import write_whole_file


class Init:
    def __init__(self, request: Request, context: Context, log: Log) -> None:
        self._request, self._context, self._log = request, context, log
        self._init_log = InitLog(log, context.redactor)
        self._repository = Repository(context)
        self._old = read_old_manifest(request.path)
        self._before = self._survey(self._old.manifest)
        self._drafter = Drafter(self._old, self._before, request, context)

    def run(self, ask: Callable[[str], None] | None) -> InitReport:
        """`ask` raises UsageError unless the user agrees."""
        trials = Trials(self._drafts())
        if trials.drafts:
            require_room_to_append(self._old)
            self._show_plan(trials.drafts)
        if trials.drafts and not self._request.is_dry_run:
            if ask and not any(draft.is_open for draft in trials.drafts):
                self._log.say("No check can be tried on this machine, so nothing will run. The result says why.\n")
            if ask:
                ask(f"Go on, and write {log_line(quote(self._old.path))}?" if self._request.writes else "Go on?")
            may_copy = self._request.updates or "workspace" not in self._old.document
            trials = try_drafts(
                trials.drafts, self._old, self._repository, self._context, self._init_log, may_copy=may_copy
            )
        if self._context.stop.is_set() and not trials.problems:
            trials = trials._replace(problems=(CANCELLED,))
        return self._close(trials)

    def _survey(self, manifest: Manifest | None) -> Survey:
        return survey(manifest, self._repository, self._context.workdir).or_refuse()

    def _drafts(self) -> list[Draft]:
        commands, only = self._request.commands, self._request.only
        if not (commands or self._repository.workflow_files or (self._request.updates and self._old.controls)):
            raise UsageError(Problem(f"There is no workflow in {quote(WORKFLOWS_FOLDER)}. {GIVE_COMMANDS}"))
        if self._request.updates:
            drafts = Updater(self._drafter, self._before, self._request, self._context.workdir).drafts()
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
        request, problems, old = self._request, trials.problems, self._old
        # An old control gets a new id only if it is proved under that.
        drafts = [one._replace(id=one.old.id) if one.old and not one.is_open else one for one in trials.drafts]
        has_a_text = any(not draft.is_for_another_leg for draft in drafts)
        content, manifest = load_drafts(drafts, old) if has_a_text else (old.content or b"", old.manifest)
        is_changed = content != (old.content or b"")
        unwritten = self._write(content) if is_changed and request.writes else None
        found = self._survey(manifest) if is_changed else self._before
        in_scope = [step for step in found.steps if self._drafter.is_in_scope(step.located)]
        steps = [] if request.commands or problems else in_scope
        if unwritten:
            problems, is_changed = (*problems, unwritten), False
        ending = InitEnding(request, drafts, steps, found, problems, self._context.redactor, is_changed=is_changed)
        self._init_log.findings(ending)
        is_to_copy = bool(unwritten) or request.is_this_job
        if (is_to_copy or request.updates) and not request.is_dry_run:
            before, after = decode(old.content or b"", old.path), decode(content, old.path)
            self._init_log.difference(old.path, before, after, is_to_copy=is_to_copy)
        left = self._next_steps(found) if manifest and not problems else NextSteps()
        blocks = list(blocks_to_copy(drafts, old, manifest, left)) if manifest and request.is_this_job else []
        return InitReport(ending, blocks, self._context.redactor)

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
        if self._request.is_this_job:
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
