"""Reading the step that a control names. That gives the control its command, or an outcome that needs no run."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from verdict_gate.core.command import WORKSPACE, fill
from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.result import Part
from verdict_gate.core.spec import Checker, Control, Manifest, StepFacts, StepName
from verdict_gate.core.text import quote
from verdict_gate.gate.places import repository_root
from verdict_gate.manifest.built_in import built_in_names
from verdict_gate.manifest.inheritance import Layer, layers_of, merge, to_checker
from verdict_gate.manifest.load import problem_at
from verdict_gate.process.context import Context
from verdict_gate.reports.formats import FORMATS
from verdict_gate.workflow.bypass import Bypassed, Unreadable, find_step
from verdict_gate.workflow.contents import Contents, contents_of
from verdict_gate.workflow.expressions import THIS_SYSTEM, Contexts, holds_a_secret
from verdict_gate.workflow.matrix import describe, flat, may_be
from verdict_gate.workflow.model import Located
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
                read.settled[control.id] = Part("step", Outcome.NOT_RUN, unreadable.reason, unreadable.place)
            except Refused as refused:
                problems.append(refusal_problem(control, refused, manifest))
        read.controls.append(control)
    if problems:
        raise UsageError(*problems)
    return read


def refusal_problem(control: Control, refused: Refused, manifest: Manifest) -> Problem:
    return problem_at(manifest, (*control.origin, "step"), f"In control {quote(control.id)}, the step {refused}")


def _with_step(control: Control, name: StepName, repository: Repository, context: Context, read: ReadSteps) -> Control:
    located = find_step(name, repository)
    is_own_job = _is_running(located, context)
    leg = flat(context.running.matrix) if is_own_job and context.running.matrix is not None else None
    if leg is not None and not may_be(leg, dict(name.matrix)):
        reason = f"The control is for the leg {quote(describe(dict(name.matrix)))} of this job, and this is another."
        read.settled[control.id] = Part("step", Outcome.SKIPPED, reason)
        return control
    command, workspace = control.checker.command, github_workspace(repository.root, context.env)
    root = posixpath.normpath(f"{WORKSPACE}/{relative_path(context.workdir, workspace)}")
    own_env = {variable: fill(value, {"root": root}) for variable, value in command.env}
    is_whole_leg = leg is not None or located.job.matrix is None
    contexts = Contexts(dict(name.matrix) if leg is None else leg, is_whole_leg, own_env, context.env)
    script = step_script(located, contexts, context.env if is_own_job and is_whole_leg else {})
    folder = os.path.join(workspace, script.folder.replace(WORKSPACE, workspace))
    if "${{" in folder:
        raise Refused("runs in the runner's temporary folder, which is outside the copy. Give the control a `run`.")
    # The runner's own variables can't be set by a workflow.
    env = {key: value for key, value in script.env.items() if not _is_the_runners(key, context.env)}
    step_env = tuple({"RUNNER_OS": context.env.get("RUNNER_OS", THIS_SYSTEM), **env}.items())
    command = command._replace(
        run=script.script, shell=script.shell, cwd=relative_path(folder, context.workdir), step_env=step_env
    )
    read.variables.extend((*step_env, *_secrets(located, context.env)))

    contents = contents_of(located, repository, contexts.leg if is_whole_leg or name.matrix else None)
    if not _is_in_ci(context.env) and (reach := contents.reach_outside):
        reason = (
            f"The {located.title} reaches outside the copy, since {quote(reach[0])} {reach[1]}. So it runs only where "
            "`CI` is set. Move that command to a step of its own, or set `CI=true` on a throw-away machine."
        )
        read.settled[control.id] = Part("step", Outcome.NOT_RUN, reason)
    facts = StepFacts(
        located.workflow.place(located.step.run_line),
        "\n".join(found.text for found in contents.commands),
        _what_hides_a_failure(control, contents),
        tuple(_neighbours(control, contents, command.cwd)),
    )
    return control._replace(checker=control.checker._replace(command=command), step_facts=facts)


def _is_running(located: Located, context: Context) -> bool:
    running, workflow = context.running, located.workflow
    titles = (workflow.title,) if workflow.title else (workflow.file, workflow.place(None).file)
    is_this_workflow = running.workflow == workflow.file or running.workflow_title in titles
    return is_this_workflow and running.job == located.job.id


def _is_in_ci(env: Mapping[str, str]) -> bool:
    return env.get("CI", "").lower() not in ("", "0", "false")


def _is_the_runners(name: str, inherited: Mapping[str, str]) -> bool:
    is_reserved = name.startswith(("GITHUB_", "RUNNER_")) and name != "GITHUB_TOKEN"
    return name == "GITHUB_WORKSPACE" or (is_reserved and name in inherited)


def _secrets(located: Located, inherited: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """A variable that the job fills from a secret is one, whatever its name."""
    for name, text in {**located.workflow.env, **located.job.env}.items():
        if holds_a_secret(text) and name in inherited:
            yield "SECRET", inherited[name]


def _what_hides_a_failure(control: Control, contents: Contents) -> str:
    built_in = control.checker.built_in
    causes = (use.why_it_cannot_fail for use in contents.uses if use.tool.name == built_in or not built_in)
    return next(filter(None, causes), "")


def _neighbours(control: Control, contents: Contents, cwd: str) -> Iterator[Checker]:
    tools = dict.fromkeys(use.tool.name for use in contents.uses if not use.is_fixing)
    # A control that names no built-in is about the step's only tool, or about the one that its checker is named for.
    is_about_the_only_tool = len(tools) == 1 and not control.checker.built_in
    if control.checker.format.is_console and not is_about_the_only_tool:
        for name in tools:
            if name in built_in_names() and name != (control.checker.built_in or control.checker_name):
                yield to_checker(merge([*layers_of(name, {}), Layer({"format": FORMATS["console"], "cwd": cwd})]))
