"""The tasks that poe, pdm, pixi and hatch keep in TOML. Their tables differ in place, and little in shape."""

import shlex
from collections.abc import Iterator, Sequence
from typing import Any

from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task, as_list, parse_arguments, table_at

_VALUE_FLAGS = ("-e", "--environment", "--env", "--manifest-path", "-C", "--directory", "--root", "--venv")
_PIXI_TARGETS = ((), ("target", "unix"), ("target", "linux"), ("target", "linux-64"))
_OTHER_TASKS = ("deps", "depends-on", "depends_on", "ref", "task", "sequence", "parallel", "composite")


def poe_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    known = table_at(files.toml(folder, "pyproject.toml"), "tool", "poe", "tasks")
    known = known or table_at(files.toml(folder, "poe_tasks.toml"), "tasks")
    command = _from_first_name(words)
    return _expand(command, known, "poe", folder) if command and command[0] in known else None if command else []


def pdm_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    known = table_at(files.toml(folder, "pyproject.toml"), "tool", "pdm", "scripts")
    command = _from_first_name(words)
    if command[:1] == ["run"]:
        return _expand(_from_first_name(command[1:]), known, "pdm run", folder)
    return _expand(command, known, "pdm run", folder) if command and command[0] in known else []


def pixi_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    top = files.toml(folder, "pixi.toml") or table_at(files.toml(folder, "pyproject.toml"), "tool", "pixi")
    first, *rest = _from_first_name(words) or [""]
    command = _from_first_name(rest)
    chosen = parse_arguments(rest[: len(rest) - len(command)], _VALUE_FLAGS).values("-e", "--environment")[:1]
    # Where no known environment is named, a task may come from any feature.
    listed = table_at(top, "environments").get(chosen[0]) if chosen else None
    names = table_at(listed).get("features", []) if isinstance(listed, dict) else listed
    features = [one for name, one in table_at(top, "feature").items() if names is None or name in as_list(names)]
    tables = (table_at(one, *place, "tasks") for one in (top, *features) for place in _PIXI_TARGETS)
    known = {name: task for table in tables for name, task in table.items()}
    runner = shlex.join(["pixi", "run", *(f"--environment={name}" for name in chosen)])
    return _expand(command, known, runner, folder) if first in ("run", "r") else []


def hatch_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    first, *rest = _from_first_name(words) or [""]
    command = [word for word in _from_first_name(rest) if not word.startswith("+")]
    if first != "run" or not command:
        return {"test": [Task("pytest", folder)], "fmt": None}.get(first, [])
    top = files.toml(folder, "hatch.toml") or table_at(files.toml(folder, "pyproject.toml"), "tool", "hatch")
    environment, colon, name = command[0].rpartition(":")
    known = table_at(top, "envs", "default", "scripts") | table_at(top, "envs", environment, "scripts")
    return _expand([name, *command[1:]], known, f"hatch run {environment}{colon}", folder)


def _from_first_name(words: Sequence[str]) -> list[str]:
    """A flag's value may be the same word, as in `-e lint lint`."""
    starts = (end - 1 for end in range(1, len(words) + 1) if parse_arguments(words[:end], _VALUE_FLAGS).names)
    return list(words[next(starts, len(words)) :])


def _expand(command: list[str], known: dict[str, Any], runner: str, folder: str) -> list[Task]:
    """A word that names no task is a program. A task that names another is left for a new call of the runner."""
    if not command or command[0] not in known:
        return [Task(shlex.join(command), folder)]
    task, start = known[command[0]], runner if runner.endswith(":") else f"{runner} "
    ignored = as_list(table_at(task).get("ignore_fail"))  # It may also list exit codes, and 1 equals True.
    hidden_by = "its task has `ignore_fail`" if any(one in (True, "return_zero") for one in ignored) else ""
    lines = list(_lines(task, start, known.keys() - {command[0]}))
    added = f" {shlex.join(command[1:])}" if len(lines) == 1 else ""
    return [
        Task(line[2:] + added, folder, hidden_by="its line begins with `-`")
        if line.startswith("- ")
        else Task(line + added, folder, hidden_by=hidden_by)
        for line in lines
    ]


def _lines(task: Any, runner: str, names: set[str], is_item: bool = False) -> Iterator[str]:
    if isinstance(task, str):
        yield runner + task if is_item and task.partition(" ")[0] in names else task.strip()
    elif isinstance(task, list):
        yield from (line for item in task for line in _lines(item, runner, names, True))
    elif isinstance(task, dict):
        yield from _lines([item for key in _OTHER_TASKS for item in as_list(task.get(key))], runner, names)
        if command := task.get("cmd", task.get("shell")):
            yield shlex.join(map(str, command)) if isinstance(command, list) else str(command).strip()
