"""Completing the controls before they run: a step's command, the reading of each command, and the job's secrets.

workflow/step.py resolves a step. This makes a command of it, or an outcome that needs no run.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial

from verdict_gate.core.command import WORKSPACE, Command, fill
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import UPDATE, Control, Manifest, StepName
from verdict_gate.core.text import quote, sentences
from verdict_gate.core.toml_text import toml_string
from verdict_gate.follow.outside import Machine, Reach, not_allowed, reaches_outside
from verdict_gate.follow.tool_calls import Followed, follow_command
from verdict_gate.gate.job_state import fixers_before, job_state, unnoticed_repair, why_a_fixer_stops_it
from verdict_gate.gate.path_filters import what_filters_leave_out
from verdict_gate.gate.reading import reading_of
from verdict_gate.gate.repairs import without_blank_forms
from verdict_gate.manifest.commands import commands_for
from verdict_gate.manifest.load import problem_at
from verdict_gate.process.context import Context, is_in_ci
from verdict_gate.workflow.expressions import THIS_SYSTEM
from verdict_gate.workflow.needs import reads, secret_names
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.run_fields import local_fields
from verdict_gate.workflow.script import Remedy
from verdict_gate.workflow.step import Bypassed, ForAnotherLeg, Runnable, Unprovable, Unreadable, is_running, resolve
from verdict_gate.workspace.paths import github_workspace, relative_path


class CommandReader:
    def __init__(self, manifest: Manifest, repository: Repository, context: Context) -> None:
        self._manifest = manifest
        self._repository = repository
        self._context = context
        self._workspace = github_workspace(repository.root, context.env)
        self._errors: list[Problem] = []
        self.decided_early: dict[str, Part] = {}  # By id, the outcome of each control whose step leaves nothing to run.

    def read(self, controls: Sequence[Control]) -> list[Control]:
        """Raise UsageError if a control names a step that the gate can't run."""
        read = [control if control.skip else self._read_one(control) for control in controls]
        if self._errors:
            raise UsageError(*self._errors)
        return read

    @cached_property
    def _fields(self) -> dict[str, str]:
        return local_fields(self._context)

    def _read_one(self, control: Control) -> Control:
        if not (name := control.checker.step):
            return self._with_its_run_read(control) if control.is_planted else control
        root = posixpath.normpath(f"{WORKSPACE}/{relative_path(self._context.workdir, self._workspace)}")
        own_env = {key: fill(value, {"root": root}) for key, value in control.checker.command.env}
        inherited = {**self._fields, **self._context.env}
        match resolve(name, self._repository, own_env, inherited, self._context.running):
            case Runnable() as step:
                return self._with_step(control, name, step)
            case Bypassed() as bypassed:
                self.decided_early[control.id] = as_outcome(control, bypassed)
            case Unreadable(_, (message, place, _)):
                self.decided_early[control.id] = Part("step", Outcome.NOT_RUN, f"{quote(str(place))}: {message}", place)
            case ForAnotherLeg(_, reason):
                self.decided_early[control.id] = Part("step", Outcome.SKIPPED, reason)
            case Unprovable(_, why, remedy):
                why = sentences(why, commands_for(self._manifest, self._context).to_update() * (remedy is Remedy.LEG))
                self._errors.append(unprovable_step_error(control, why, self._manifest))
        return control

    def _with_its_run_read(self, control: Control) -> Control:
        command, workdir, root = control.checker.command, self._context.workdir, self._repository.root
        followed = follow_command(command, relative_path(os.path.join(workdir, command.cwd), root), self._repository)
        machine = Machine(root, {**self._context.env, **dict(command.env)}, workdir, self._manifest.workspace.link)
        return self._with_its_reading(control, followed, reaches_outside(followed.commands, machine))

    def _with_its_reading(
        self, control: Control, followed: Followed, reaches: Iterable[Reach], place: Place | None = None
    ) -> Control:
        folder = relative_path(self._context.workdir, self._repository.root)
        commit = bool(followed.first_with_sign("needs-a-commit")) if control.commit is None else control.commit
        control = control._replace(reading=reading_of(control, followed, reaches, folder, place), commit=commit)
        return without_blank_forms(control) if control.reading.a_repair_fails_it else control

    def _with_step(self, control: Control, name: StepName, step: Runnable) -> Control:
        command_of = partial(self._command, control.checker.command)
        tool, is_stock = control.checker.built_in, control.has_a_stock_fault
        earlier = (
            fixers_before(step, name, tool, self._repository, has_a_stock_fault=is_stock) if control.is_planted else []
        )
        fixers = [one for one in earlier if isinstance(one, Runnable)]
        state = job_state(step, fixers, command_of, self._repository, self._context.env.get("GITHUB_EVENT_NAME", ""))
        control = control.with_command(command_of(step))._replace(job=state)
        obstacles = self._why_not(step, name), *(self._why_not_again(one, name) for one in earlier)
        why_not = next(filter(None, obstacles), "")
        left_out = what_filters_leave_out(control, self._repository, self._context.workdir)
        if left_out and left_out.are_all:
            self.decided_early[control.id] = as_outcome(
                control, Bypassed(step.located, left_out.place, left_out.reason)
            )
        elif why_not:
            self.decided_early[control.id] = Part("step", Outcome.NOT_RUN, f"The {step.located.title} {why_not}")
        place = step.located.workflow.place(step.located.step.run_line)
        control = self._with_its_reading(control, step.followed, self._reaches(step), place)
        repairs = unnoticed_repair(step, fixers, name, tool, self._repository)
        command = step.script.script if step.located.step.uses else ""
        reading = control.reading._replace(left_out=left_out, repairs=repairs, action_command=command)
        return control._replace(reading=reading)

    def _reaches(self, step: Runnable) -> Iterator[Reach]:
        return step.reaches_outside(self._context.workdir, self._manifest.workspace.link)

    def _why_not(self, step: Runnable, name: StepName) -> str:
        """Say why the step may not run here, as the rest of a sentence. The result is empty if it may."""
        if step.lack:
            return f"{step.lack} Run the gate in that job, or give the variable a value in the control's `env`."
        return _why_it_may_not_run(not_allowed(self._reaches(step), name.allow, self._repository), self._context.env)

    def _why_not_again(self, fixer: Runnable | Unprovable, name: StepName) -> str:
        assert fixer.located
        why = self._why_not(fixer, name) if isinstance(fixer, Runnable) else fixer.why
        why = "is an action." if isinstance(fixer, Unprovable) and fixer.located.step.uses else why
        # No control names this step, so nobody has said that what the gate can't read in it is safe to run here.
        if not why and isinstance(fixer, Runnable) and fixer.followed.unfollowed and not is_in_ci(self._context.env):
            why = (
                f"calls {quote(fixer.followed.unfollowed[0].text)}, which the gate can't follow, so it runs only in CI."
            )
        return why and why_a_fixer_stops_it(fixer.located.step.label, why)

    def _command(self, command: Command, step: Runnable) -> Command:
        """Complete the control's command with the step's script, shell, folder and variables."""
        inherited, script = self._context.env, step.script
        folder = os.path.join(self._workspace, script.folder.replace(WORKSPACE, self._workspace))
        env = {name: value for name, value in step.env.items() if not _is_the_runners(name, inherited)}
        # A tool that is not seen to read one of these would take it for a sign of a real run.
        fields = {name: value for name, value in self._fields.items() if reads("\n".join(step.followed.scripts), name)}
        step_env = tuple({"RUNNER_OS": inherited.get("RUNNER_OS", THIS_SYSTEM), **fields, **env}.items())
        cwd = relative_path(folder, self._context.workdir)
        return command._replace(run=script.script, shell=script.shell, cwd=cwd, step_env=step_env)


def as_outcome(control: Control, bypassed: Bypassed) -> Part:
    reason, flags, trace = bypassed.reason, UPDATE if bypassed.can_be_accepted else (), control.trace
    if trace.is_lost:
        reason = trace.remark if trace.may_live_on else bypassed._replace(cause=trace.remark).reason
        flags = trace.init_flags
    return Part("step", Outcome.BYPASSED, reason, bypassed.place, init_flags=flags)


def unprovable_step_error(control: Control, why: str, manifest: Manifest) -> Problem:
    return problem_at(manifest, (*control.origin, "step"), f"In control {quote(control.id)}, the step {why}")


def job_secrets(controls: Sequence[Control], repository: Repository, context: Context) -> Iterator[str]:
    """Look at the running job, and at each one that a control names. A control's `env` may stand in for a secret."""
    named = {(step.workflow, step.job) for control in controls if (step := control.checker.step)}
    names = {
        name
        for workflow in repository.workflows
        for job in workflow.jobs.values()
        if is_running(workflow, job, context.running) or (workflow.file, job.id) in named
        for name in secret_names(workflow, job, repository)
    }
    own = (variable for control in controls for variable in control.checker.command.env)
    return (value for name, value in (*context.env.items(), *own) if name in names)


def may_reach_outside(reach: Reach, env: Mapping[str, str]) -> bool:
    """It may on a machine that is thrown away, unless it leaves that. A self-hosted runner sets CI too."""
    return is_in_ci(env) and env.get("RUNNER_ENVIRONMENT") != "self-hosted" and not reach.leaves_the_machine


def _why_it_may_not_run(reaches: Iterable[Reach], env: Mapping[str, str]) -> str:
    """Say how the step reaches outside the copy, unless that is harmless here."""
    if not (reach := next((one for one in reaches if not may_reach_outside(one, env)), None)):
        return ""
    advice = f"Move that command to a step of its own, or add {quote(toml_string(reach.entry))} to `step.allow`."
    if reach.leaves_the_machine:
        return f"{reach.cause} It would do so with the planted fault too. {advice}"
    return f"{reach.cause} So it runs only on a machine that is thrown away, as a hosted runner is. {advice}"


def _is_the_runners(name: str, inherited: Mapping[str, str]) -> bool:
    """Whether the runner sets this variable, which a workflow then can't."""
    is_reserved = name.startswith(("GITHUB_", "RUNNER_")) and name != "GITHUB_TOKEN"
    return name == "GITHUB_WORKSPACE" or (is_reserved and name in inherited)
