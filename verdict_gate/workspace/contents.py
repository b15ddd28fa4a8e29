"""Choosing which of the user's files belong in the copy."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from verdict_gate.core.spec import WorkspaceSettings
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.git import Git, find_git
from verdict_gate.workspace.paths import find_repo_root, is_within, relative_path


class Contents(NamedTuple):
    """The paths are relative to `repo_root`."""

    repo_root: str  # The whole repository is copied, since a configuration may lie above the working directory.
    files: list[str]  # What git tracks or does not ignore.
    linked: list[str]  # What `workspace.link` names.
    copied: list[str]  # What `workspace.copy` names.


def choose_contents(settings: WorkspaceSettings, context: Context) -> Contents:
    repo_root, files = _list_tree(context)
    files = _without_local_state(files, repo_root, context.scratch)
    if settings.link is None:
        linked = _node_modules(files, repo_root, context.workdir)
    else:
        linked = _named_paths("link", settings.link, repo_root, context.workdir)
    copied = _named_paths("copy", settings.copy, repo_root, context.workdir)
    linked_folders = tuple(f"{path}/" for path in linked)
    return Contents(repo_root, [path for path in files if not f"{path}/".startswith(linked_folders)], linked, copied)


def walk(root: str, path: str = "") -> Iterator[str]:
    """Yield `path` and everything below it, whether or not git ignores it."""
    full = os.path.join(root, path)
    if path:
        yield path
    if os.path.isdir(full) and not os.path.islink(full):
        for name in os.listdir(full):
            if name != ".git":
                yield from walk(root, f"{path}/{name}" if path else name)


def _list_tree(context: Context) -> tuple[str, list[str]]:
    """Return the folder to copy, and the paths in it."""
    workdir, git = context.workdir, find_git(context)
    repo_root = find_repo_root(workdir) or workdir
    if git is None:
        return repo_root, list(walk(repo_root))
    files = list(_unignored(repo_root, git))
    in_workdir = relative_path(workdir, repo_root) + "/"
    if repo_root != workdir and not any(path.startswith(in_workdir) for path in files):
        # The repository ignores the working directory, so that folder is copied on its own.
        return workdir, list(_unignored(workdir, git))
    return repo_root, files


def _unignored(folder: str, git: Git) -> Iterator[str]:
    for path in git.list_files(folder):
        yield path
        nested = os.path.join(folder, path)
        if os.path.exists(os.path.join(nested, ".git")) and not os.path.islink(nested):
            yield from (f"{path}/{inner}" for inner in _unignored(nested, git))


def _without_local_state(files: list[str], repo_root: str, scratch: str) -> list[str]:
    """Leave out virtual environments, bytecode and the gate's own scratch folder.

    An environment's scripts name the original folder, so a tool that used a copied one would change the user's.
    """
    folders = [path.removesuffix("pyvenv.cfg") for path in files if _marks_an_environment(path, repo_root)]
    if is_within(scratch, repo_root):
        folders.append(relative_path(scratch, repo_root) + "/")
    left_out = tuple(folders)
    return [path for path in files if not path.startswith(left_out) and "__pycache__/" not in path]


def _marks_an_environment(path: str, repo_root: str) -> bool:
    if not path.endswith("/pyvenv.cfg"):
        return False
    folder = os.path.join(repo_root, os.path.dirname(path))
    return any(os.path.lexists(os.path.join(folder, python)) for python in ("bin/python", "Scripts/python.exe"))


def _node_modules(files: list[str], repo_root: str, workdir: str) -> list[str]:
    """Find the node_modules folders to link: in the working directory, at the root, and beside each package.json.

    A package's own folder is not linked if it is part of the tree, as a test fixture is.
    """
    packages = [path.removesuffix("package.json") for path in files if path.endswith("/package.json")]
    part_of_the_tree = {path.partition("node_modules/")[0] for path in files if "node_modules/" in path}
    candidates = [relative_path(os.path.join(workdir, "node_modules"), repo_root), "node_modules"]
    for package in packages:
        if package not in part_of_the_tree and "node_modules/" not in package:
            candidates.append(f"{package}node_modules")
    return [path for path in dict.fromkeys(candidates) if os.path.isdir(os.path.join(repo_root, path))]


def _named_paths(key: str, paths: tuple[str, ...], repo_root: str, workdir: str) -> list[str]:
    """Check the paths of one key of `[workspace]`, and make them relative to the repository's root."""
    for path in paths:
        if ".git" in path.lower().split("/"):
            raise NotPlanted(f"`workspace.{key}` names `.git`, but the copy has its own. Remove that entry.")
        if not os.path.lexists(os.path.join(workdir, path)):
            advice = "Create it before the gate runs, or remove the entry."
            raise NotPlanted(f"`workspace.{key}` names {quote(path)}, which does not exist. {advice}")
    return [relative_path(os.path.join(workdir, path), repo_root) for path in paths]
