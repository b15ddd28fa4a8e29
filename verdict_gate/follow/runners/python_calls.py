"""The commands that Python code starts, as a nox session or a script does. The code is parsed, and never run."""

import ast
import shlex
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache

from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task, parse_arguments
from verdict_gate.follow.shell import UNKNOWN_WORD

_STARTS_A_COMMAND = ("run", "run_always", "call", "check_call", "check_output", "Popen", "system")
_ONLY_RETURN_THE_CODE = ("subprocess.run", "subprocess.call", "os.system")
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
    tasks = (task for function in reached for one in _until_it_leaves(function) for task in _tasks(one, folder))
    return [task._replace(has_own_environment=True) for task in tasks] if chosen else None


@lru_cache(maxsize=64)
def script_tasks(source: str, folder: str) -> list[Task]:
    return list(_tasks(_parsed(source), folder))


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


def _until_it_leaves(function: ast.FunctionDef) -> Iterator[ast.stmt]:
    for statement in function.body:
        yield statement
        is_skipped = (call := _bare_call(statement)) and _last_name(call.func) == "skip"
        if is_skipped or isinstance(statement, ast.Return):
            return


def _bare_call(node: ast.AST) -> ast.Call | None:
    """Find the call in a statement that does nothing with its result."""
    return node.value if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call) else None


def _tasks(code: ast.AST, folder: str) -> Iterator[Task]:
    nodes = list(ast.walk(code))
    bare = set(map(_bare_call, nodes))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    for call in sorted(calls, key=lambda node: node.lineno):
        if _last_name(call.func) in _STARTS_A_COMMAND and (
            words := [word for one in call.args for word in _words(one)]
        ):
            line = words[0] if len(words) == 1 else shlex.join(words)
            yield Task(line, folder, hidden_by=_what_hides(call) if call in bare else "", is_steered=True)


def _what_hides(call: ast.Call) -> str:
    """Say why a call whose result is not used goes on after the exit code 1. In doubt, the result is empty."""
    given = {keyword.arg: keyword.value for keyword in call.keywords}
    if any(_is_literally(1, code) for code in getattr(given.get("success_codes"), "elts", ())):
        return "its `success_codes` include 1"
    may_check = None in given or not _is_literally(False, given.get("check", ast.Constant(False)))
    module = _last_name(call.func.value) if isinstance(call.func, ast.Attribute) else ""
    is_dropped = f"{module}.{_last_name(call.func)}" in _ONLY_RETURN_THE_CODE and not may_check
    return "the Python code does not look at its exit code" if is_dropped else ""


def _is_literally(value: object, node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and node.value == value


def _words(node: ast.expr) -> Iterator[str]:
    inner = node.value if isinstance(node, ast.Starred) else node
    yield from map(_text, inner.elts) if isinstance(inner, ast.List | ast.Tuple) else [_text(inner)]


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.JoinedStr):
        return "".join(map(_text, node.values))
    if isinstance(node, ast.Constant):
        return node.value if isinstance(node.value, str) else ""
    return "python" if _last_name(node) == "executable" else UNKNOWN_WORD


def _last_name(node: ast.expr) -> str:
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""
