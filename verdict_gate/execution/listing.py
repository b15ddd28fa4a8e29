"""Which of the user's files belong in a copy."""

import os
from collections.abc import Iterator

from verdict_gate.execution import git
from verdict_gate.execution.files import is_within, repository_top


def list_tree(root: str, scratch: str, tool: git.Git | None) -> tuple[str, list[str]]:
    """The folder to copy, and the paths in it. It is the whole repository, since configuration may lie above `root`."""
    top = repository_top(root) or root
    if tool is None:
        paths = list(walk(top, ""))
    else:
        paths = list(_unignored(top, scratch, tool))
        below = os.path.relpath(root, top).replace(os.sep, "/") + "/"
        if top != root and not any(path.startswith(below) for path in paths):
            # The repository ignores the working directory, so it is no part of it.
            top, paths = root, list(_unignored(root, scratch, tool))
    # An environment names its original in its scripts, so a tool that used a copied one would alter the user's.
    environments = [path.removesuffix("pyvenv.cfg") for path in paths if _marks_environment(top, path)]
    if is_within(scratch, top):
        environments.append(os.path.relpath(scratch, top).replace(os.sep, "/") + "/")
    left_out = tuple(environments)
    return top, [path for path in paths if not path.startswith(left_out) and "__pycache__/" not in path]


def walk(top: str, path: str) -> Iterator[str]:
    """Everything at or below `path`, ignored or not."""
    full = os.path.join(top, path)
    if path:
        yield path
    if os.path.isdir(full) and not os.path.islink(full):
        for name in os.listdir(full):
            if name != ".git":
                yield from walk(top, f"{path}/{name}" if path else name)


def _unignored(top: str, scratch: str, tool: git.Git) -> Iterator[str]:
    git_dir = os.path.join(top, ".git")
    if not os.path.exists(git_dir):
        # An empty repository elsewhere lets git apply the .gitignore files of a plain folder.
        tool.init(scratch)
        git_dir = os.path.join(scratch, "empty.git")
        os.rename(os.path.join(scratch, ".git"), git_dir)
    for path in tool.files(top, git_dir):
        yield path
        nested = os.path.join(top, path)
        if os.path.exists(os.path.join(nested, ".git")) and not os.path.islink(nested):
            yield from (f"{path}/{inner}" for inner in _unignored(nested, scratch, tool))


def _marks_environment(top: str, path: str) -> bool:
    if not path.endswith("/pyvenv.cfg"):
        return False
    folder = os.path.join(top, os.path.dirname(path))
    return any(os.path.lexists(os.path.join(folder, python)) for python in ("bin/python", "Scripts/python.exe"))
