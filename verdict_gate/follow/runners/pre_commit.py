"""The commands of the hooks that pre-commit would run."""

import posixpath
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from verdict_gate.core.problem import Place
from verdict_gate.core.yaml import Table, WorkflowError, read_yaml
from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task, as_list, parse_arguments, table_at
from verdict_gate.tools.catalog import catalog

_VALUE_FLAGS = (
    "-c",
    "--config",
    "--hook-stage",
    "--color",
    "--from-ref",
    "--to-ref",
    "--source",
    "--origin",
    "--files",
    "--skip",
)


USUAL_FILE = ".pre-commit-config.yaml"


class Hook(NamedTuple):
    id: str
    task: Task
    keys: dict[str, Any]
    shared_keys: dict[str, Any]  # Those at the top of its file.
    place: Place


def tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    found = hooks(words, folder, files)
    return None if found is None else [hook.task for hook in found]


def hooks(words: Sequence[str], folder: str, files: Files) -> list[Hook] | None:
    """List those that these arguments choose. The result is None if the configuration has none at all."""
    arguments = parse_arguments(words, _VALUE_FLAGS)
    if arguments.names[:1] not in ([], ["run"]):
        return []
    name = next(iter(arguments.values("-c", "--config")), USUAL_FILE)
    path = posixpath.normpath(posixpath.join(folder, name) if files.text(folder, name) else name)
    configuration: dict[str, Any] = {}
    with suppress(WorkflowError):
        configuration = table_at(read_yaml(files.text(path), is_a_workflow=False))
    repos = map(table_at, as_list(configuration.get("repos")))
    listed = [table_at(hook) for repo in repos for hook in as_list(repo.get("hooks"))]
    wanted = [] if arguments.has("--files") else arguments.names[1:2]
    stages = {stage.removeprefix("pre-") for stage in arguments.values("--hook-stage")} or {"commit"}
    found = []
    for hook in listed:
        own_stages = as_list(hook.get("stages") or configuration.get("default_stages"))
        is_in_stage = not own_stages or stages & {str(stage).removeprefix("pre-") for stage in own_stages}
        names = (hook.get("id"), hook.get("alias"))
        is_skipped = any(name in names for name in arguments.values("--skip"))
        if is_in_stage and not is_skipped and (not wanted or wanted[0] in names):
            name = str(hook.get("id"))
            entry = hook.get("entry") or catalog().hooks.get(name, name)
            script = f"{entry} {shlex.join(map(str, as_list(hook.get('args'))))}"
            place = Place(path, hook.line if isinstance(hook, Table) else 1)
            found.append(Hook(name, Task(script, ".", fails_on_a_change=True), hook, configuration, place))
    return found if listed else None
