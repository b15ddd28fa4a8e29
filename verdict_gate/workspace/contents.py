"""Choosing which of the user's files belong in the copy."""

import os
from collections.abc import Iterable, Iterator
from itertools import takewhile
from typing import NamedTuple

from verdict_gate.core.globs import has_wildcard, path_glob
from verdict_gate.core.spec import WorkspaceSettings
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.git import Git, Listing, find_git
from verdict_gate.workspace.paths import find_repo_root, is_real_folder, joined, lies_in, relative_path
from verdict_gate.workspace.user_tree import ENVIRONMENT_MARKS, UserTree, is_environment, walk_all
from verdict_gate.workspace.variables import content_named_by

_CREATE_OR_REMOVE = "Create it before the gate runs, or remove the entry."


class Contents(NamedTuple):
    """The paths are relative to the root of the user's tree."""

    user: UserTree
    # The top of the tree, whose folder is "", then its submodules and other repositories. Without git there are none.
    repositories: dict[str, Listing]
    files: list[str]  # What git tracks or does not ignore.
    copied: list[str]  # What `workspace.copy` or a variable names.


def choose_contents(settings: WorkspaceSettings, variables: Iterable[tuple[str, str]], context: Context) -> Contents:
    """List what the copy needs. `variables` are all those that a command in it will get."""
    root, repositories, listed = _list_tree(context)
    user = UserTree(root, context.workdir, context.scratch)
    listed += [user.to_repo_path(path) for path in context.unwritten if user.holds(path)]
    linked = {_named_path("link", path, user) for path in settings.link or ()}
    user = user._replace(linked=frozenset(linked), links_packages=settings.link is None)
    copied = [path for entry in settings.copy for path in _to_copy(entry, user) if not lies_in(path, linked)]
    if user.links_packages:
        linked = set(_node_modules(listed, user)).difference(copied)
    left_out = {*linked, *_local_state(listed, user)}
    files = [path for path in listed if "__pycache__/" not in path and not (left_out and lies_in(path, left_out))]
    named = content_named_by(variables, user, files)
    linked |= set(named.staying).difference(copied, files)
    return Contents(user._replace(linked=frozenset(linked)), repositories, files, copied + named.paths)


def _list_tree(context: Context) -> tuple[str, dict[str, Listing], list[str]]:
    """Return the folder to copy, its repositories, and the paths in it."""
    workdir, git = context.workdir, find_git(context)
    root = find_repo_root(workdir) or workdir
    if git is None:
        return root, {}, UserTree(root, workdir, context.scratch).walk("").paths
    repositories = dict(_list_repositories(root, "", git))
    in_workdir = relative_path(workdir, root) + "/"
    if root != workdir and not any(path.startswith(in_workdir) for path in _paths_in(repositories)):
        # The repository ignores the working directory, so that folder is copied on its own.
        root, repositories = workdir, dict(_list_repositories(workdir, "", git))
    return root, repositories, _paths_in(repositories)


def _list_repositories(root: str, folder: str, git: Git) -> Iterator[tuple[str, Listing]]:
    listing = git.list_files(os.path.join(root, folder))
    yield folder, listing
    for path in (*listing.submodules, *listing.untracked_repositories):
        nested = os.path.join(root, folder, path)
        if os.path.exists(os.path.join(nested, ".git")) and is_real_folder(os.lstat(nested)):
            yield from _list_repositories(root, joined(folder, path), git)


def _paths_in(repositories: dict[str, Listing]) -> list[str]:
    return [
        joined(folder, path)
        for folder, listing in repositories.items()
        for path in (*listing.tracked, *listing.untracked)
    ]


def _local_state(files: list[str], user: UserTree) -> Iterator[str]:
    """Yield the virtual environments and the gate's own scratch folder, which git may not ignore."""
    for mark in ENVIRONMENT_MARKS:
        folders = (path.removesuffix(f"/{mark}") for path in files if path.endswith(f"/{mark}"))
        yield from (folder for folder in folders if is_environment(user.full(folder)))
    if user.holds(os.path.dirname(user.scratch)):
        yield user.to_repo_path(user.scratch)


def _node_modules(files: list[str], user: UserTree) -> list[str]:
    """Find the node_modules folders to link: in the working directory, at the root, and beside each package.json.

    A package's own folder is not linked if it is part of the tree, as a test fixture is.
    """
    packages = [path.removesuffix("package.json") for path in files if path.endswith("/package.json")]
    part_of_the_tree = {path.partition("node_modules/")[0] for path in files if "node_modules/" in path}
    candidates = [user.to_repo_path("node_modules"), "node_modules"]
    for package in packages:
        if package not in part_of_the_tree and "node_modules/" not in package:
            candidates.append(f"{package}node_modules")
    return [path for path in candidates if os.path.isdir(user.full(path))]


def _to_copy(entry: str, user: UserTree) -> list[str]:
    """List what one entry of `workspace.copy` names. A glob does not look into a folder that stays where it is."""
    if not has_wildcard(entry) or os.path.lexists(os.path.join(user.workdir, entry)):
        paths = walk_all(user.root, _named_path("copy", entry, user))
        return [path for path in paths if ".git" not in path.split("/") and user.holds(user.full(path))]
    names = entry.split("/")
    fixed = list(takewhile(lambda name: not has_wildcard(name), names))
    top = user.to_repo_path("/".join(fixed))
    candidates = user.walk("" if top == "." else top, -1 if "**" in names else len(names) - len(fixed)).paths
    glob = path_glob("/".join(names[len(fixed) :]))
    matches = {path for path in candidates if path != top and glob.fullmatch(path.removeprefix(f"{top}/"))}
    if not matches:
        raise NotPlanted(f"`workspace.copy` names {quote(entry)}, which matches nothing. {_CREATE_OR_REMOVE}")
    outermost = (path for path in matches if not lies_in(path.rpartition("/")[0], matches))
    return [path for match in outermost for path in user.walk(match).paths]


def _named_path(key: str, path: str, user: UserTree) -> str:
    """Check a path in one key of `[workspace]`, and make it relative to the repository's root."""
    if ".git" in path.lower().split("/"):
        raise NotPlanted(f"`workspace.{key}` names `.git`, but the copy has its own. Remove that entry.")
    if not os.path.lexists(os.path.join(user.workdir, path)):
        raise NotPlanted(f"`workspace.{key}` names {quote(path)}, which does not exist. {_CREATE_OR_REMOVE}")
    return user.to_repo_path(path)
