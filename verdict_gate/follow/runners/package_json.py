"""The scripts of `package.json` that npm, pnpm, yarn, bun and their helpers would run."""

import json
import posixpath
import shlex
from collections.abc import Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from verdict_gate.core.yaml import WorkflowError, read_yaml
from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Arguments, Task, as_list, parse_arguments, table_at
from verdict_gate.follow.shell import Strictness

_FOLDER_FLAGS = ("--prefix", "-C", "--dir", "--cwd")
_FILTER_FLAGS = ("--filter", "-F", "--workspace", "--scope")
_VALUE_FLAGS = (*_FOLDER_FLAGS, *_FILTER_FLAGS, "--loglevel", "--max-parallel", "--names", "-n", "--prefix-colors")
_RUN_WORDS = ("run", "run-script")
# Whatever scripts there are, these are the managers' own commands.
_OWN_COMMANDS = (
    *("add", "audit", "bin", "cache", "ci", "config", "create", "dedupe", "fetch", "i", "info", "init", "install"),
    *("link", "list", "login", "ls", "outdated", "pack", "prune", "publish", "rebuild", "remove", "set", "store"),
    *("uninstall", "up", "update", "upgrade", "version", "view", "whoami", "why"),
)
_STRICTNESS = Strictness(why_it_goes_on="more commands follow it in its script of `package.json`")


def npm_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    """npm runs a script only after `run`, except for its tests."""
    arguments = parse_arguments(words, (*_VALUE_FLAGS, "-w"))
    first, *names = arguments.names or [""]
    if first in ("test", "t", "tst", "it", "cit", "install-test", "install-ci-test"):
        names = ["test", *names]
    elif first not in _RUN_WORDS or not names:
        return []
    return _scripts(names[0], [*names[1:], *arguments.rest], arguments, folder, files)


def manager_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    """pnpm, yarn and bun take a script's name for a command, and failing that, an installed program's."""
    arguments = parse_arguments(words, _VALUE_FLAGS)
    names = [name for name in arguments.names if name not in ("workspaces", "foreach")]
    if names[:1] == ["workspace"]:
        arguments.flags["--filter"], names = names[1:2], names[2:]
    is_explicit = names[:1] in (["run"], ["run-script"])
    if not names[is_explicit:] or (not is_explicit and names[0] in _OWN_COMMANDS):
        return []
    name = names[is_explicit]
    rest = [word for word in words[list(words).index(name) + 1 :] if word != "--"]
    if name in ("exec", "dlx", "x"):
        return [Task(shlex.join(["npx", *rest]), folder)]
    found = _scripts(name, rest, arguments, folder, files)
    has_package = bool(_package(arguments.folder(folder, *_FOLDER_FLAGS), files))
    return [Task(shlex.join([name, *rest]), folder)] if found is None and has_package else found


def several_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    """npm-run-all and concurrently take several scripts, or globs of them."""
    scripts, found = table_at(_package(folder, files), "scripts"), []
    for wanted in parse_arguments(words, _VALUE_FLAGS).names:
        glob = wanted.removeprefix("npm:").removeprefix("pnpm:").removeprefix("yarn:").partition(" ")[0]
        names = [name for name in scripts if fnmatchcase(name, glob)]
        found += [Task(shlex.join(["npm", "run", name]), folder) for name in names] or [Task(wanted, folder)]
    return found


def workspace_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    """turbo and lerna run each of the named scripts in every package."""
    names = [name for name in parse_arguments(words, _VALUE_FLAGS).names if name != "run"]
    return [Task(shlex.join(["npm", "run", "--workspaces", name]), folder) for name in names]


def _scripts(name: str, rest: list[str], arguments: Arguments, folder: str, files: Files) -> list[Task] | None:
    folders = [arguments.folder(folder, *_FOLDER_FLAGS)]
    if (
        arguments.has("-r", "--recursive", "--workspaces", "-ws")
        or arguments.values("-w", *_FILTER_FLAGS)
        or "foreach" in arguments.names
    ):
        folders = _workspaces(folders[0], arguments.values("-w", *_FILTER_FLAGS), files)
    found = []
    for place in folders:
        scripts = table_at(_package(place, files), "scripts")
        for own, added in ((f"pre{name}", []), (name, rest), (f"post{name}", [])):
            if name in scripts and isinstance(scripts.get(own), str):
                found.append(Task(f"{scripts[own]} {shlex.join(added)}", place, _STRICTNESS))
    return found or None


def _workspaces(root: str, filters: list[str], files: Files) -> list[str]:
    """List the packages that a filter names. If it names none in a way that is known here, all of them count."""
    declared = _package(root, files).get("workspaces")
    with suppress(WorkflowError):
        declared = read_yaml(files.text(root, "pnpm-workspace.yaml")) or declared
    folders = []
    globs = list(map(str, as_list(declared.get("packages") if isinstance(declared, dict) else declared)))
    for glob in (glob for glob in globs if not glob.startswith("!")):
        above, star, _ = glob.partition("*")
        names = files.names_in(posixpath.join(root, above)) if star else [""]
        folders += [posixpath.normpath(posixpath.join(root, above, name)) for name in names]
    left_out = [posixpath.normpath(posixpath.join(root, glob[1:])) for glob in globs if glob.startswith("!")]
    folders = [folder for folder in folders if not any(fnmatchcase(folder, glob) for glob in left_out)]
    wanted = {posixpath.normpath(name) for name in filters}
    return [folder for folder in folders if {folder, str(_package(folder, files).get("name"))} & wanted] or folders


def _package(folder: str, files: Files) -> dict[str, Any]:
    with suppress(ValueError, RecursionError):
        return table_at(json.loads(files.text(folder, "package.json")))
    return {}
