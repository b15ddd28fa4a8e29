"""The copy as a place to run a command."""

import os
import posixpath
from collections.abc import Iterable, Mapping

from verdict_gate.core.command import RUNNER_TEMP, WORKSPACE, Command
from verdict_gate.core.spec import Checker
from verdict_gate.core.text import quote
from verdict_gate.gate.site import STEP_FILES, Site
from verdict_gate.process.context import Context
from verdict_gate.workspace.copy import Copy
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.git import without_repository_variables
from verdict_gate.workspace.paths import github_workspace, lies_in, repository_root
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


def kept_folders(checker: Checker, env: Mapping[str, str], copy: Copy) -> list[str]:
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
