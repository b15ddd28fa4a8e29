"""`init`: a verified manifest for the workflows' checks, or for the given commands."""

import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from threading import Event, Thread

from verdict_gate.audit.survey import Survey, survey
from verdict_gate.cli.session import job_context
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.secrets import Redactor
from verdict_gate.core.spec import WORKFLOWS_FOLDER, Manifest
from verdict_gate.core.text import plural, quote
from verdict_gate.gate.run import CANCELLED
from verdict_gate.gate.select import matching_ids
from verdict_gate.init.draft import Draft
from verdict_gate.init.drafter import Drafter
from verdict_gate.init.log import InitLog, red_controls
from verdict_gate.init.manifest import (
    OldManifest,
    load_drafts,
    manifest_text,
    read_old_manifest,
    require_room_to_append,
)
from verdict_gate.init.next_steps import next_steps
from verdict_gate.init.trials import Interrupted, select_drafts, try_drafts
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.output.escape import log_block, log_line
from verdict_gate.output.log import Log, error_lines, write
from verdict_gate.process.context import Context
from verdict_gate.results.record import GateExit
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.files import write_whole_file
from verdict_gate.workspace.paths import repository_root

_GIVE_COMMANDS = "Give each command that checks the project, as in `verdict-gate init --run 'make lint'`."

_TICK_SECONDS = 0.1


def execute(arguments: Namespace, stop: Event, redactor: Redactor) -> GateExit:
    if not all(command.strip() for command in arguments.run):
        raise UsageError(Problem(f"`--run` is empty. {_GIVE_COMMANDS}"))
    with job_context(stop, redactor) as context:
        # A workflow's steps are about the whole repository, wherever in it the user stands.
        if not (arguments.run or arguments.manifest or os.path.exists(DEFAULT_PATH)):
            os.chdir(root := repository_root(context))
            if root != context.workdir:
                write(sys.stdout, f"This works in {log_line(quote(root))}, the repository's root.\n")
        try:
            code, problems = _Init(arguments, context._replace(workdir=os.getcwd())).run()
        except Interrupted as interrupted:
            code, problems = GateExit.ERROR, [*interrupted.problems, Problem("Nothing was written.")]
    write(sys.stderr, error_lines(map(redactor.mask_problem, problems)))
    return code


class _Init:
    def __init__(self, arguments: Namespace, context: Context) -> None:
        self._arguments = arguments
        self._context = context
        self._log = Log(sys.stdout)
        self._init_log = InitLog(self._log, context.redactor)
        self._repository = Repository(context)
        self._old = read_old_manifest(arguments.manifest or DEFAULT_PATH)

    def run(self) -> tuple[GateExit, list[Problem]]:
        drafts, manifest = self._drafts(), self._old.manifest
        if drafts:
            self._show_plan(drafts)
            if self._arguments.dry_run:
                self._log.say("\nThis was a dry run, so nothing was run or written.\n")
                return GateExit.PASS, list(self._survey(manifest).unreadable)
            if not self._arguments.yes:
                question = f"Go on, and write {log_line(quote(self._old.path))}?"
                require_consent(question, self._log, self._context.stop)
            drafts = try_drafts(drafts, self._old, self._repository, self._context, self._init_log)
            manifest = self._write(drafts)
        return self._close(drafts, manifest)

    def _survey(self, manifest: Manifest | None) -> Survey:
        absolute = manifest and manifest._replace(path=os.path.abspath(manifest.path))
        return survey(absolute, self._repository, self._context.workdir).or_refuse()

    def _drafts(self) -> list[Draft]:
        only = self._arguments.only
        drafter = Drafter(self._old, self._repository, self._context, may_run_unread=bool(only))
        if self._arguments.run:
            drafts = list(drafter.for_commands(self._arguments.run))
        elif self._repository.workflow_files:
            drafts = list(drafter.for_steps(self._survey(self._old.manifest)))
        else:
            raise UsageError(Problem(f"There is no workflow in {quote(WORKFLOWS_FOLDER)}. {_GIVE_COMMANDS}"))
        if not only:
            return drafts
        chosen = matching_ids([*(control.id for control in self._old.controls), *(draft.id for draft in drafts)], only)
        return [draft for draft in drafts if draft.id in chosen]

    def _show_plan(self, drafts: Sequence[Draft]) -> None:
        require_room_to_append(self._old)
        _, manifest = load_drafts(drafts, self._old)
        to_try = [draft for draft in drafts if draft.is_open]
        selection = select_drafts(to_try, manifest, self._repository, self._context) if to_try else None
        self._init_log.plan(drafts, selection, self._context.workdir)

    def _write(self, drafts: Sequence[Draft]) -> Manifest:
        """If the manifest can't be written, its text is printed, so that the trials' time is not lost."""
        content, manifest = load_drafts(drafts, self._old)
        if self._context.stop.is_set():
            raise Interrupted(CANCELLED)
        try:
            if not self._old.has_changed():
                write_whole_file(self._old.path, content)
                return manifest
            cause = "was changed in the meantime"
        except OSError as error:
            cause = f"can't be written ({error.strerror})"
        shown = [draft._replace(excepted=tuple(map(self._context.redactor.mask, draft.excepted))) for draft in drafts]
        self._log.say("\n" + log_block(manifest_text(shown, self._old), "    | "))
        raise Interrupted(Problem(f"{quote(self._old.path)} {cause}. Add the text above to it, or run `init` again."))

    def _close(self, drafts: Sequence[Draft], manifest: Manifest | None) -> tuple[GateExit, list[Problem]]:
        found = self._survey(manifest)
        steps, warnings = ([], []) if self._arguments.run else (found.steps, found.warnings)
        self._init_log.findings(drafts, steps, warnings)
        self._log.say(f"\n{log_line(_headline(drafts, self._old))}\n")
        if found.manifest:
            self._log.say(next_steps(found.manifest, self._context.workdir, found))
        problems = [] if self._arguments.run else list(found.unreadable)
        if red := red_controls(drafts, steps):
            advice = "Mend the check, or give the control a `skip` that says why it may stay so."
            why = f"CI would stay green with a fault, so the gate is red for {', '.join(map(quote, red))}."
            return GateExit.VIOLATION, [*problems, Problem(f"{why} {advice}")]
        if problems:
            return GateExit.ERROR, problems
        if not manifest:
            return GateExit.ERROR, [Problem(f"No check was found that a control could name. {_GIVE_COMMANDS}")]
        if not any(draft.is_open for draft in drafts) and (drafts or all(one.skip for one in manifest.controls)):
            return GateExit.ERROR, [Problem("Nothing could be verified. Each `skip` in the manifest says what to do.")]
        return GateExit.PASS, []


def _headline(drafts: Sequence[Draft], old: OldManifest) -> str:
    if not drafts:
        return f"There is nothing to add to {quote(old.path)}, so nothing was run."
    counts = {
        "proved": sum(draft.is_open for draft in drafts),
        "skipped": sum(bool(draft.skip) for draft in drafts),
        "RED": sum(bool(draft.why_red) for draft in drafts),
    }
    states = ", ".join(f"{count:,} {state}" for state, count in counts.items() if count)
    return f"Wrote {plural(len(drafts), 'control')} to {quote(old.path)}: {states}."


def require_consent(question: str, log: Log, stop: Event) -> None:
    """Raise UsageError unless the user answers yes on a terminal."""
    if not sys.stdin or not sys.stdin.isatty():
        raise UsageError(Problem("There is no terminal to ask on, so nothing ran. To agree, add `--yes`."))
    log.say(f"\n{question} [y/N] ")
    answers: list[bytes] = []
    # A signal only sets `stop`, and does not end a read. So another thread waits for the answer.
    reader = Thread(target=lambda: answers.append(os.read(sys.stdin.fileno(), 1024)), daemon=True)
    reader.start()
    while reader.is_alive() and not stop.is_set():
        reader.join(_TICK_SECONDS)
    answer = b"".join(answers)
    if not answer.endswith(b"\n"):
        log.say("\n")
    if answer.strip().lower() not in (b"y", b"yes"):
        raise UsageError(Problem("The answer was not yes, so nothing was run or written."))
