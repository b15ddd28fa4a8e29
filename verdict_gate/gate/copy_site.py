"""The copy as a place to run a command."""

import os
import posixpath
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from verdict_gate.core.command import RUNNER_TEMP, WORKSPACE, Command
from verdict_gate.core.spec import Checker, Control, JobState
from verdict_gate.core.text import quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict, how_output_ends
from verdict_gate.gate.attempt import Reader, attempt_together, reader_for
from verdict_gate.gate.job_state import UNLESS_IT_IS_HARMLESS
from verdict_gate.gate.site import STEP_FILES, Site, run_command
from verdict_gate.process.context import Context
from verdict_gate.workspace.copy import Absent, Copy
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.git import without_repository_variables
from verdict_gate.workspace.paths import github_workspace, lies_in, repository_root
from verdict_gate.workspace.pool import CopyPool
from verdict_gate.workspace.push import Pushed
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.variables import build_folders


def in_copy(command: Command, copy: Copy, context: Context) -> tuple[Command, Site]:
    """Return the command and its site. In both, each variable that led to the user's tree leads to the copy."""
    env = copy.redirect(without_repository_variables(context.env).items(), command.cwd)
    env |= {"GITHUB_WORKSPACE": copy.github_workspace, **copy.around.variables}
    if "RUNNER_TEMP" in env or command.step_env is not None:
        env["RUNNER_TEMP"] = copy.around.temp
    command = command._replace(env=tuple(copy.redirect(command.env, command.cwd).items()))
    if command.step_env is not None:
        command, env = _step_in_copy(command, env, copy, context)
    site = Site(copy.workdir, env, copy.to_user_paths, applies_python_path=True, python_hook=copy.around.hook_folder)
    return command, site


def attempt_as_in_the_job(
    command: Command, readers: Sequence[Reader], job: JobState, pushed: Pushed, copy: Copy, context: Context
) -> tuple[list[Attempt], str]:
    """Run a command in a copy that has just been prepared. Also say how an earlier fixer failed, if one did."""
    command, site = _for_the_push(command, pushed, copy, context)
    if pushed.commits and (event := site.env.get("GITHUB_EVENT_PATH")):
        copy.rewrite(event, pushed.in_text)
    failure = ""
    for fixer in job.fixers:
        observation = run_command(*_for_the_push(fixer.command, pushed, copy, context), context, os.devnull, ())
        if observation.ending.code != 0 and not fixer.may_fail:
            failed = (
                f"The earlier step {quote(fixer.label)} rewrites files, so it runs again first, and there it failed."
            )
            failure = failure or sentences(
                failed, observation.ending.failure, how_output_ends(observation), UNLESS_IT_IS_HARMLESS
            )
    return attempt_together(command, readers, site, context), failure


def _for_the_push(command: Command, pushed: Pushed, copy: Copy, context: Context) -> tuple[Command, Site]:
    """Let each value that named the checkout's commit, as GITHUB_SHA does, name the copy's."""
    command, site = in_copy(command, copy, context)
    site = site._replace(env={name: pushed.in_text(value) for name, value in site.env.items()})
    return command._replace(run=pushed.in_text(command.run)) if isinstance(command.run, str) else command, site


class Unplanted(NamedTuple):
    attempts: list[Attempt]  # One for each reader.
    kept_folders: list[str]
    absent: Absent


def attempt_unplanted(
    command: Command, readers: Sequence[Reader], job: JobState, copy: Copy, pool: CopyPool, context: Context
) -> Unplanted:
    """Run a command in a clean copy.

    By now the job also has what the real step and later ones left. So if the command does not pass, it runs again
    without the paths of the temporary folder that it says exist already, and then with fewer of the tree's leftovers.
    """
    own, site = in_copy(command, copy, context)
    folders = _kept_folders(readers[0].checker, {**site.env, **dict(own.env)}, copy)
    first, *fewer = _leftovers_to_do_without(job, pool.snapshot)
    absent = Absent(first)
    while True:
        pushed = pool.prepare_baseline(copy, folders, absent, job)
        attempts, failure = attempt_as_in_the_job(command, readers, job, pushed, copy, context)
        if failure:
            attempts = [Attempt(attempts[0].observation, Verdict.CRASHED, failure)] * len(readers)
        observation = attempts[0].observation
        if observation.ending.code and (named := pool.left_over_in(observation.output, copy) - absent.in_temp):
            absent = absent._replace(in_temp=absent.in_temp | named)
        elif fewer and observation.ending.code is not None and attempts[0].verdict is not Verdict.PASS:
            absent = absent._replace(in_tree=fewer.pop(0))
        else:
            return Unplanted(attempts, folders, absent)


def _leftovers_to_do_without(job: JobState, snapshot: Snapshot) -> list[frozenset[str]]:
    """Each has more than the one before. A build's folder is likelier to be in the way than a configuration."""
    leftovers = frozenset(snapshot.leftovers)
    if not job.has_leftovers:
        return [leftovers]
    later, unsure = leftovers & job.made_after, leftovers - job.made_before
    return list(dict.fromkeys([later, later | (unsure & snapshot.tree.folders.keys()), unsure, leftovers]))


def leftovers_of_its_own(control: Control, copy: Copy, pool: CopyPool, context: Context) -> frozenset[str]:
    """Run a step without the leftovers that may be anyone's, and list those of them that it makes again."""
    unsure = frozenset(pool.snapshot.leftovers) - control.job.made_before
    if not control.job.has_leftovers or unsure <= control.job.made_after:
        return frozenset()
    pushed = pool.prepare_baseline(copy, [], Absent(unsure), control.job)
    attempt_as_in_the_job(control.checker.command, [reader_for(control)], control.job, pushed, copy, context)
    return frozenset(path for path in unsure - control.job.made_after if os.path.lexists(os.path.join(copy.root, path)))


def with_user_paths(step_env: Iterable[tuple[str, str]], context: Context) -> list[tuple[str, str]]:
    """Spell a step's variables as the real step gets them."""
    return [
        (name, value.replace(WORKSPACE, github_workspace(repository_root(context), context.env)))
        for name, value in step_env
    ]


def _step_in_copy(
    command: Command, inherited: dict[str, str], copy: Copy, context: Context
) -> tuple[Command, dict[str, str]]:
    """Add what the runner gives every step, for a machine that is no runner, and then the step's own variables."""
    env = {"CI": "true", "GITHUB_ACTIONS": "true", **dict.fromkeys(STEP_FILES, ""), **inherited}

    def with_folders(text: str) -> str:
        return text.replace(WORKSPACE, copy.github_workspace).replace(RUNNER_TEMP, env["RUNNER_TEMP"])

    own = without_repository_variables(dict(command.step_env or ()))
    # A variable that is a path follows the rules for every such variable. In a longer value the text is replaced.
    texts = {name: value for name, value in own.items() if WORKSPACE in value and not _is_path_list(value)}
    paths = [(name, value) for name, value in own.items() if name not in texts]
    own = texts | copy.redirect(with_user_paths(paths, context), command.cwd)
    return command._replace(run=with_folders(str(command.run))), env | {name: with_folders(own[name]) for name in own}


def _is_path_list(value: str) -> bool:
    return all(WORKSPACE not in entry.removeprefix(WORKSPACE) for entry in value.split(os.pathsep))


def _kept_folders(checker: Checker, env: Mapping[str, str], copy: Copy) -> list[str]:
    """List the folders to keep. If there are any, those that the build variables in `env` name are kept too."""
    named = [os.path.normpath(os.path.join(copy.workdir, path)) for path in _kept_paths(checker)]
    return named + [folder for _, folder in build_folders(env.items())] if named else []


def refuse_to_keep_a_link(checker: Checker, snapshot: Snapshot) -> None:
    """Raise NotPlanted if a plant's output would go into the user's own folder. node_modules is no link itself."""
    user = snapshot.contents.user
    linked = user.linked.difference(user.linked_packages())
    for path in _kept_paths(checker):
        in_tree = user.to_repo_path(path)
        if lies_in(in_tree, linked):
            advice = "Remove it from `workspace.link`."
            raise NotPlanted(f"`keep` names {quote(path)}, which is linked, so it can't be put back. {advice}")
        if lies_in(in_tree, snapshot.tree.entries) and not user.holds(os.path.realpath(user.full(in_tree))):
            raise NotPlanted(
                f"`keep` names {quote(path)}, which leads out of the tree through a link, so it can't be put back. "
                "Remove the link, or have git ignore it by a pattern with no slash at its end."
            )


def _kept_paths(checker: Checker) -> list[str]:
    """A build folder may lie in `cwd`, or above it in the working directory, as that of a whole workspace does."""
    return [posixpath.normpath(f"{base}/{path}") for path in checker.keep for base in (checker.command.cwd, ".")]
