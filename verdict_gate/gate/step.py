"""What the workflows give a gate run: the command of each control that names a step, and the job's secrets."""

import os
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from verdict_gate.core.command import WORKSPACE, Command, fill, filled
from verdict_gate.core.outcome import Outcome, Part
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.spec import Control, Manifest, StepName
from verdict_gate.core.text import quote
from verdict_gate.core.toml_text import toml_string
from verdict_gate.follow.outside import Machine, not_allowed, reaches_outside
from verdict_gate.follow.tool_calls import Followed, follow_script
from verdict_gate.gate.reading import step_facts
from verdict_gate.manifest.load import problem_at
from verdict_gate.process.context import Context
from verdict_gate.workflow.bypass import Bypassed, Unreadable, find_step
from verdict_gate.workflow.contents import follow_step
from verdict_gate.workflow.expressions import THIS_SYSTEM, Contexts
from verdict_gate.workflow.matrix import Leg, describe, flat, legs_of, may_be
from verdict_gate.workflow.model import Job, Located, Workflow
from verdict_gate.workflow.needs import reads, secret_names, variables_without_a_value, what_it_lacks
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.run_fields import local_fields
from verdict_gate.workflow.script import Unprovable, step_script
from verdict_gate.workspace.paths import github_workspace, relative_path, repository_root


class ReadSteps(NamedTuple):
    controls: list[Control]
    decided_early: dict[str, Part]
    variables: list[tuple[str, str]]  # Those of the steps, which may be secrets to mask.


def read_steps(controls: Sequence[Control], manifest: Manifest, context: Context) -> ReadSteps:
    """Raise UsageError if a control names a step that the gate refuses to run."""
    reader, read, problems = _StepReader(manifest, context), ReadSteps([], {}, []), []
    for control in controls:
        if (name := control.checker.step) and not control.skip:
            try:
                control = reader.with_step(control, name, read)
            except Bypassed as bypassed:
                read.decided_early[control.id] = Part("step", Outcome.BYPASSED, bypassed.reason, bypassed.place)
            except Unreadable as unreadable:
                message, place, _ = unreadable.problem
                read.decided_early[control.id] = Part("step", Outcome.NOT_RUN, f"{quote(str(place))}: {message}", place)
            except Unprovable as refused:
                problems.append(refusal_problem(control, refused, manifest))
        elif control.sweep and not control.skip:
            control = reader.with_its_script_read(control)
        read.controls.append(control)
    if problems:
        raise UsageError(*problems)
    return read


def refusal_problem(control: Control, refused: Unprovable, manifest: Manifest) -> Problem:
    return problem_at(manifest, (*control.origin, "step"), f"In control {quote(control.id)}, the step {refused}")


def is_running(workflow: Workflow, job: Job, context: Context) -> bool:
    running = context.running
    titles = (workflow.title,) if workflow.title else (workflow.file, workflow.place(None).file)
    is_this_workflow = running.workflow == workflow.file or running.workflow_title in titles
    return is_this_workflow and running.job == job.id


class _StepReader:
    def __init__(self, manifest: Manifest, context: Context) -> None:
        self._context = context
        self._repository = Repository(repository_root(context))
        self._link = manifest.workspace.link

    @cached_property
    def _fields(self) -> dict[str, str]:
        return local_fields(self._context)

    def with_step(self, control: Control, name: StepName, read: ReadSteps) -> Control:
        context, repository = self._context, self._repository
        located = find_step(name, repository)
        is_own_job = is_running(located.workflow, located.job, context)
        leg = _running_leg(located, context) if is_own_job else None
        if leg is not None and not may_be(leg, dict(name.matrix)):
            read.decided_early[control.id] = Part("step", Outcome.SKIPPED, _other_leg_reason(name, located))
            return control
        is_whole_leg = leg is not None or located.job.matrix is None
        values, own_env = dict(name.matrix) if leg is None else leg, self._own_variables(control.checker.command)
        contexts = Contexts(values, is_whole_leg, own_env, {**self._fields, **context.env, **own_env})
        legs = [leg] if leg else [known for known in legs_of(located.job.matrix) or () if may_be(known, values)]
        contents = follow_step(located, [{**known, **values} for known in legs or [{}]], repository, contexts.inherited)
        command = self._command(control.checker.command, located, contexts, contents, is_own_job and is_whole_leg)
        read.variables.extend(command.step_env or ())
        if lack := what_it_lacks(located, contexts, contents, repository, is_own_job=is_own_job):
            why_not = f"{lack} Run the gate in that job, or give the variable a value in the control's `env`."
        else:
            why_not = self._why_it_may_not_run(name, command, contents)
        if why_not:
            read.decided_early[control.id] = Part("step", Outcome.NOT_RUN, f"The {located.title} {why_not}")
        facts = step_facts(control, located, contents, command)
        return control.with_command(command)._replace(step_facts=facts, may_lose_a_failure=contents.may_lose_a_failure)

    def with_its_script_read(self, control: Control) -> Control:
        """A sweep must know whether its command may lose a failure, even if that is no step."""
        command = control.checker.command
        words, cwd = filled(command, {}), os.path.join(self._context.workdir, command.cwd)
        script = words if isinstance(words, str) else shlex.join(words)
        contents = follow_script(script, relative_path(cwd, self._repository.root), self._repository, command.shell)
        return control._replace(may_lose_a_failure=contents.may_lose_a_failure)

    def _why_it_may_not_run(self, name: StepName, command: Command, contents: Followed) -> str:
        """Say how the step reaches outside the copy, unless that is accepted or harmless here."""
        env = {**self._context.env, **dict(command.step_env or ()), **dict(command.env)}
        reaches = reaches_outside(
            contents.commands, Machine(self._repository.root, env, self._context.workdir, self._link)
        )
        for reach in not_allowed(reaches, name.allow, self._repository):
            advice = (
                f"Move that command to a step of its own, or add {quote(toml_string(reach.entry))} to `step.allow`."
            )
            if reach.leaves_the_machine:
                return f"{reach.cause} It would do so with the planted fault too. {advice}"
            if not _is_thrown_away(self._context.env):
                return (
                    f"{reach.cause} So it runs only on a machine that is thrown away, as a hosted runner is. {advice}"
                )
        return ""

    def _own_variables(self, command: Command) -> dict[str, str]:
        workspace = github_workspace(self._repository.root, self._context.env)
        root = posixpath.normpath(f"{WORKSPACE}/{relative_path(self._context.workdir, workspace)}")
        return {name: fill(value, {"root": root}) for name, value in command.env}

    def _command(
        self, command: Command, located: Located, contexts: Contexts, contents: Followed, is_in_its_leg: bool
    ) -> Command:
        """Complete the control's command with the step's script, shell, folder and variables."""
        inherited, workspace = self._context.env, github_workspace(self._repository.root, self._context.env)
        incomplete = set(variables_without_a_value(located, contexts)).difference(located.step.env)
        kept = {name: value for name, value in inherited.items() if is_in_its_leg or name in incomplete}
        script = step_script(located, contexts, kept)
        folder = os.path.join(workspace, script.folder.replace(WORKSPACE, workspace))
        env = {
            name: script.env[name]
            for name in script.env
            if name not in incomplete and not _is_the_runners(name, inherited)
        }
        # A tool that is not seen to read one of these would take it for a sign of a real run.
        fields = {name: value for name, value in self._fields.items() if reads("\n".join(contents.scripts), name)}
        step_env = tuple({"RUNNER_OS": inherited.get("RUNNER_OS", THIS_SYSTEM), **fields, **env}.items())
        cwd = relative_path(folder, self._context.workdir)
        return command._replace(run=script.script, shell=script.shell, cwd=cwd, step_env=step_env)


def _running_leg(located: Located, context: Context) -> Leg | None:
    """Return the leg in which the gate runs. In doubt it is None, as a wrong one could skip a control on all legs."""
    leg, legs = flat(context.running.matrix), legs_of(located.job.matrix)
    return leg if leg and (legs is None or any(may_be(known, leg) for known in legs)) else None


def _other_leg_reason(name: StepName, located: Located) -> str:
    wanted, legs = dict(name.matrix), legs_of(located.job.matrix) or []
    reason = f"The control is for the leg {quote(describe(wanted))} of this job, and this is another."
    if any(wanted.items() <= leg.items() for leg in legs):
        return reason
    return f"{reason} An expression makes the matrix, so the gate can't tell whether that leg still exists."


def _is_thrown_away(env: Mapping[str, str]) -> bool:
    """A self-hosted runner sets CI too."""
    return env.get("CI", "").lower() not in ("", "0", "false") and env.get("RUNNER_ENVIRONMENT") != "self-hosted"


def _is_the_runners(name: str, inherited: Mapping[str, str]) -> bool:
    """Whether the runner sets this variable, which a workflow then can't."""
    is_reserved = name.startswith(("GITHUB_", "RUNNER_")) and name != "GITHUB_TOKEN"
    return name == "GITHUB_WORKSPACE" or (is_reserved and name in inherited)


def job_secrets(controls: Sequence[Control], context: Context) -> Iterator[str]:
    """Look at the running job, and at each one that a control names. A control's `env` may stand in for a secret."""
    repository = Repository(repository_root(context))
    named = {(step.workflow, step.job) for control in controls if (step := control.checker.step)}
    names = {
        name
        for workflow in repository.workflows
        for job in workflow.jobs.values()
        if is_running(workflow, job, context) or (workflow.file, job.id) in named
        for name in secret_names(workflow, job, repository)
    }
    own = (variable for control in controls for variable in control.checker.command.env)
    return (value for name, value in (*context.env.items(), *own) if name in names)
