"""Reading the step that a control names. That gives the control its command, or an outcome that needs no run."""

import os
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from verdict_gate.core.command import WORKSPACE, Command, fill, filled
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.result import Part
from verdict_gate.core.spec import Control, Manifest, StepName
from verdict_gate.core.text import quote
from verdict_gate.gate.places import repository_root
from verdict_gate.gate.step_facts import step_facts
from verdict_gate.manifest.load import problem_at
from verdict_gate.process.context import Context
from verdict_gate.workflow.bypass import Bypassed, Unreadable, find_step
from verdict_gate.workflow.contents import contents_of, contents_of_script
from verdict_gate.workflow.expressions import THIS_SYSTEM, Contexts, holds_a_secret
from verdict_gate.workflow.matrix import Leg, describe, flat, legs_of, may_be
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.outside import reach_outside
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step_script import Refused, step_script
from verdict_gate.workspace.paths import github_workspace, relative_path


class ReadSteps(NamedTuple):
    controls: list[Control]
    settled: dict[str, Part]
    variables: list[tuple[str, str]]  # Those of the steps, which may be secrets to mask.


def read_steps(controls: Sequence[Control], manifest: Manifest, context: Context) -> ReadSteps:
    """Raise UsageError if a control names a step that the gate refuses to run."""
    repository, read, problems = Repository(repository_root(context)), ReadSteps([], {}, []), []
    for control in controls:
        if (name := control.checker.step) and not control.skip:
            try:
                control = _with_step(control, name, repository, context, read)
            except Bypassed as bypassed:
                read.settled[control.id] = Part("step", Outcome.BYPASSED, bypassed.reason, bypassed.place)
            except Unreadable as unreadable:
                message, place, _ = unreadable.problem
                read.settled[control.id] = Part("step", Outcome.NOT_RUN, f"{quote(str(place))}: {message}", place)
            except Refused as refused:
                problems.append(refusal_problem(control, refused, manifest))
        elif control.sweep and not control.skip:
            control = _with_its_script_read(control, repository, context)
        read.controls.append(control)
    if problems:
        raise UsageError(*problems)
    return read


def refusal_problem(control: Control, refused: Refused, manifest: Manifest) -> Problem:
    return problem_at(manifest, (*control.origin, "step"), f"In control {quote(control.id)}, the step {refused}")


def _with_step(control: Control, name: StepName, repository: Repository, context: Context, read: ReadSteps) -> Control:
    located = find_step(name, repository)
    is_own_job = _is_running(located, context)
    leg = _running_leg(located, context) if is_own_job else None
    if leg is not None and not may_be(leg, dict(name.matrix)):
        read.settled[control.id] = Part("step", Outcome.SKIPPED, _other_leg_reason(name, located))
        return control
    is_whole_leg = leg is not None or located.job.matrix is None
    contexts = Contexts(dict(name.matrix) if leg is None else leg, is_whole_leg, {}, context.env)
    command = _step_command(control.checker.command, located, contexts, context, is_own_job and is_whole_leg)
    read.variables.extend((*(command.step_env or ()), *_secrets(located, context.env)))
    legs = [leg] if leg else [known for known in legs_of(located.job.matrix) or () if may_be(known, contexts.leg)]
    contents = contents_of(located, [{**known, **contexts.leg} for known in legs or [{}]], repository)
    if not _is_in_ci(context.env) and (reach := reach_outside(contents.commands)):
        reason = (
            f"The {located.title} reaches outside the copy, since {quote(reach[0])} {reach[1]}. So it runs only where "
            "`CI` is set. Move that command to a step of its own, or set `CI=true` on a throw-away machine."
        )
        read.settled[control.id] = Part("step", Outcome.NOT_RUN, reason)
    facts = step_facts(control, located, contents, command, is_own_job)
    return control.with_command(command)._replace(step_facts=facts, may_lose_a_failure=contents.may_lose_a_failure)


def _with_its_script_read(control: Control, repository: Repository, context: Context) -> Control:
    """A sweep must know whether its command may lose a failure, even if that is no step."""
    command = control.checker.command
    words, folder = filled(command, {}), relative_path(os.path.join(context.workdir, command.cwd), repository.root)
    script = words if isinstance(words, str) else shlex.join(words)
    contents = contents_of_script(script, folder, repository, command.shell)
    return control._replace(may_lose_a_failure=contents.may_lose_a_failure)


def _step_command(
    command: Command, located: Located, contexts: Contexts, context: Context, is_in_its_leg: bool
) -> Command:
    """Complete the control's command with the step's script, shell, folder and variables."""
    workspace = github_workspace(repository_root(context), context.env)
    root = posixpath.normpath(f"{WORKSPACE}/{relative_path(context.workdir, workspace)}")
    own_env = {name: fill(value, {"root": root}) for name, value in command.env}
    script = step_script(located, contexts._replace(env=own_env), context.env if is_in_its_leg else {})
    cwd = relative_path(os.path.join(workspace, script.folder.replace(WORKSPACE, workspace)), context.workdir)
    env = {name: value for name, value in script.env.items() if not _is_the_runners(name, context.env)}
    step_env = tuple({"RUNNER_OS": context.env.get("RUNNER_OS", THIS_SYSTEM), **env}.items())
    return command._replace(run=script.script, shell=script.shell, cwd=cwd, step_env=step_env)


def _is_running(located: Located, context: Context) -> bool:
    running, workflow = context.running, located.workflow
    titles = (workflow.title,) if workflow.title else (workflow.file, workflow.place(None).file)
    is_this_workflow = running.workflow == workflow.file or running.workflow_title in titles
    return is_this_workflow and running.job == located.job.id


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


def _is_in_ci(env: Mapping[str, str]) -> bool:
    return env.get("CI", "").lower() not in ("", "0", "false")


def _is_the_runners(name: str, inherited: Mapping[str, str]) -> bool:
    """Whether the runner sets this variable, which a workflow then can't."""
    is_reserved = name.startswith(("GITHUB_", "RUNNER_")) and name != "GITHUB_TOKEN"
    return name == "GITHUB_WORKSPACE" or (is_reserved and name in inherited)


def _secrets(located: Located, inherited: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A variable that the job fills from a secret is one, whatever its name."""
    for name, text in located.job_env.items():
        if holds_a_secret(text) and name in inherited:
            yield "SECRET", inherited[name]
