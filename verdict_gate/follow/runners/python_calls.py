"""The commands that Python code starts, as a nox session or a script does. The code is parsed, and never run."""

import ast
import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task, parse_arguments

_STARTS_A_COMMAND = ("run", "run_always", "call", "check_call", "check_output", "Popen", "system")
_SESSION_FLAGS = ("-s", "-e", "--session", "--sessions")


def nox_tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    arguments = parse_arguments(words, (*_SESSION_FLAGS, "-f", "--noxfile", "-p", "--python", "-t", "--tags", "-k"))
    if arguments.has("-l", "--list", "--list-sessions", "--install-only"):
        return []
    module = _parsed(files.text(folder, *(arguments.values("-f", "--noxfile")[:1] or ["noxfile.py"])))
    functions = {node.name: node for node in module.body if isinstance(node, ast.FunctionDef)}
    sessions = {name: function for function in functions.values() for name in _session_names(function)}
    wanted = [*arguments.values(*_SESSION_FLAGS), *arguments.names] or _default_sessions(module) or list(sessions)
    # A session's Python and its parameters follow its name, as in `tests-3.12(django='5')`.
    chosen = [own for own in sessions if any(name == own or name.startswith((f"{own}-", f"{own}(")) for name in wanted)]
    reached = list(dict.fromkeys(sessions[name] for name in chosen))
    for function in reached:
        named = (node.id if isinstance(node, ast.Name) else _notified(node) for node in ast.walk(function))
        called = dict.fromkeys(functions[name] for name in named if name in functions)
        reached += [other for other in called if other not in reached]
    return (
        [Task(line, folder, has_own_environment=True) for one in reached for line in _commands(one)] if chosen else None
    )


@lru_cache(maxsize=64)
def script_tasks(source: str, folder: str) -> list[Task]:
    return [Task(line, folder) for line in _commands(_parsed(source))]


@lru_cache(maxsize=16)
def _parsed(source: str) -> ast.Module:
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
    return ast.Module([], [])


def _session_names(function: ast.FunctionDef) -> Iterator[str]:
    for decorator in function.decorator_list:
        if _last_name(decorator.func if isinstance(decorator, ast.Call) else decorator) == "session":
            keywords = decorator.keywords if isinstance(decorator, ast.Call) else []
            yield next((_text(keyword.value) for keyword in keywords if keyword.arg == "name"), function.name)


def _default_sessions(module: ast.Module) -> list[str]:
    for node in module.body:
        if isinstance(node, ast.Assign) and _last_name(node.targets[0]) == "sessions":
            return list(_words(node.value))
    return []


def _notified(node: ast.AST) -> str:
    return _text(node.args[0]) if isinstance(node, ast.Call) and _last_name(node.func) == "notify" and node.args else ""


def _commands(code: ast.AST) -> Iterator[str]:
    calls = (node for node in ast.walk(code) if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda node: node.lineno):
        if _last_name(call.func) in _STARTS_A_COMMAND and (
            words := [word for one in call.args for word in _words(one)]
        ):
            yield words[0] if len(words) == 1 else shlex.join(words)


def _words(node: ast.expr) -> Iterator[str]:
    inner = node.value if isinstance(node, ast.Starred) else node
    yield from map(_text, inner.elts) if isinstance(inner, ast.List | ast.Tuple) else [_text(inner)]


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else ""
    return "python" if _last_name(node) == "executable" else "$UNKNOWN"


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
