"""The commands that `just` would run. The recipes for all systems count, and what is not understood is not followed."""

import posixpath
import re
import shlex
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from verdict_gate.follow.files import Files
from verdict_gate.follow.runners import justfile
from verdict_gate.follow.runners.justfile import Justfile, Recipe, Tokens, UnreadError, literal
from verdict_gate.follow.runners.task import Task, parse_arguments
from verdict_gate.follow.shell import Strictness, calls_in
from verdict_gate.tools.catalog import catalog

STANDS_FOR_A_FLAG = re.compile(r"JUST_(?!VERSION|COLOR)")
_VALUE_FLAGS = ("-f", "--justfile", "-d", "--working-directory", "--color")
_PLAIN_FLAGS = {*_VALUE_FLAGS, "-v", "--verbose", "-q", "--quiet", "--yes", "--unstable", "--timestamp", "--unsorted"}
_ONLY_PRINT = {"-l", "--list", "--summary", "-V", "--version", "-h", "--help"}
_ATTRIBUTES = {*justfile.SYSTEMS, *justfile.REMARKS, "default", "no-cd", "positional-arguments", "script"}
_SHELL = r"(?:\S*env (?:-S )?)?(?:\S*/)?(?:ba|da|k|z)?sh(?: (?:[-+]\w+|pipefail|errexit|nounset))*"
_INTERPOLATION = rf"(?s)\{{{{4}}|\{{\{{((?>{justfile.STRING}|.)*?)(\}}\}}|\Z)"
_VARIABLE = r'"\$@"|\$(\w+|[@*])|\$\{(\w+|[@*])(:?-[^{}]{0,200})?\}'
_UNKNOWN = "$UNKNOWN"
_MOST_CHARS = 200_000


def tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    start = 0  # The flags after a recipe's name are that recipe's arguments.
    while start < len(words) and words[start].startswith("-"):
        start += 1 + (words[start] in _VALUE_FLAGS)
    arguments, rest = parse_arguments(words[:start], _VALUE_FLAGS), deque(words[start:])
    if other_flags := arguments.flags.keys() - _PLAIN_FLAGS:
        return [] if other_flags <= _ONLY_PRINT else None
    above = (justfile.justfile_in(str(one), files) for one in (folder, *PurePosixPath(folder).parents))
    is_named = arguments.has("-f", "--justfile")
    path = arguments.folder(folder, "-f", "--justfile") if is_named else next(filter(None, above), "")
    try:
        read = list[tuple[Justfile, str]]()
        run = _Run(Justfile(path, files, read), folder)
        if arguments.has("-d", "--working-directory"):
            run.root.folder = arguments.folder(folder, "-d", "--working-directory")
        while rest and "=" in rest[0]:
            name, _, value = rest.popleft().partition("=")
            run.values[run.root, name] = value
        for module in dict.fromkeys(module for module, _ in read):
            for name in module.variables:  # Their backticks run even if no recipe uses them.
                run.value(module, [name], {})
        run.call(run.root, rest)
        while rest:
            run.call(run.root, rest)
    except (UnreadError, RecursionError):
        return None
    return run.tasks


class _Run:
    def __init__(self, root: Justfile, folder: str) -> None:
        self.root, self._called_in, self._root_folder = root, folder, root.folder
        self.tasks: list[Task] = []
        self.values: dict[tuple[Justfile, str], str] = {}
        self._started: set[tuple[object, ...]] = set()
        self._chars = 0

    def call(self, module: Justfile, words: deque[str]) -> None:
        """Take one recipe and its arguments from the words, and add its tasks."""
        name, _, inner = (words.popleft() if words else module.default).partition("::")
        name, _, inner = module.aliases[name].partition("::") if name in module.aliases else (name, "", inner)
        if name in module.modules:
            words.extendleft([inner] if inner else [])
            self.call(module.modules[name], words)
            return
        if inner or name not in module.recipes:
            raise UnreadError
        parameters = module.recipes[name][0].parameters
        takes_all = any(signs.strip("$") for signs, _, _ in parameters)
        given = [words.popleft() for _ in range(len(words) if takes_all else min(len(words), len(parameters)))]
        if (key := (module, name, *given)) not in self._started:
            self._started.add(key)
            for recipe in module.recipes[name]:
                self._start(module, recipe, given)

    def _start(self, module: Justfile, recipe: Recipe, given: list[str]) -> None:
        if not recipe.attributes.keys() <= {*_ATTRIBUTES, "working-directory"}:
            raise UnreadError
        self._count(str(recipe))
        scope, given = dict[str, str](), [*given]
        for index, (signs, name, default) in enumerate(recipe.parameters):
            if index >= len(given) and (default or "*" not in signs):
                given.append(self.value(module, default or [""], scope))
            scope[name] = " ".join(given[index : None if signs.strip("$") else index + 1])
        exports_all = "export" in module.settings
        exported = [*(module.variables if exports_all else module.exported)]
        exported += [name for signs, name, _ in recipe.parameters if exports_all or "$" in signs]
        variables = {name: self.value(module, [name], scope) for name in exported}
        if "positional-arguments" in module.settings or "positional-arguments" in recipe.attributes:
            variables |= {str(number): word for number, word in enumerate(given, 1)}
            variables["@"] = variables["*"] = " ".join(given)
        for need in recipe.needs if "&&" in recipe.needs else [*recipe.needs, "&&"]:
            if need == "&&":
                self._add_body(module, recipe, scope, variables)
                continue
            name, *arguments = need[1:] or [""] if isinstance(need, list) else [need]
            words = deque([str(name), *(self.value(module, [one], scope) for one in arguments)])
            self.call(module, words)
            if words or "+" in arguments or "/" in arguments:
                raise UnreadError

    def _add_body(self, module: Justfile, recipe: Recipe, scope: dict[str, str], variables: dict[str, str]) -> None:
        def interpolate(found: re.Match[str]) -> str:
            if found[1] is None:
                return "{{"
            tokens = [token for line, _ in justfile.statements(found[1]) for token in line]
            return self.value(module, tokens if found[2] else [""], scope)

        def expand(found: re.Match[str]) -> str:
            """The shell reads no quote or comment in a variable's value."""
            if (value := variables.get(found[1] or found[2] or "@")) is None or (found[3] and not value):
                return found[0]
            return re.sub(r"""['"`#<\\]""", "", self._count(value))

        body, attributes = recipe.body, recipe.attributes
        folder = posixpath.join(self._folder(module), *map(literal, attributes.get("working-directory", ())))
        folder = self._called_in if "no-cd" in attributes else folder
        lines, shell = [body], attributes.get("script") or module.settings.get("script-interpreter", ["'sh -eu'"])
        if body.startswith("#!") and "script" not in attributes:
            shell = [repr(" ".join(body.partition("\n")[0][2:].split()))]
        elif "script" not in attributes:
            joined = re.sub(r"(?m)^([ \t]*#.*)|\\\n[ \t]*(#?)", r"\1\2", body)  # A comment may not go on.
            lines, shell = [line for line in joined.split("\n") if line.strip()], module.settings.get("shell", ["'sh'"])
        for line in lines:
            script = re.sub(r"^(?:@-?|-@?)", "", line)
            ignored = "its line of the justfile begins with `-`" if "-" in line.removesuffix(script) else ""
            script = re.sub(_VARIABLE, expand, re.sub(_INTERPOLATION, interpolate, script))
            task = Task(script, folder, hidden_by=ignored, is_steered=bool(justfile.SYSTEMS & attributes.keys()))
            self._add(task, shell)

    def _add(self, task: Task, shell: Tokens) -> None:
        """An unknown value may only be an argument of `echo` or of a known tool. Elsewhere it might be a command."""
        words = [
            literal(one) for one in (shell[0][1:] if shell and isinstance(shell[0], list) else shell) if one != ","
        ]
        strictness = Strictness(why_it_goes_on="more commands follow it in a shell that `just` starts with no `-e`")
        task = task._replace(folder=posixpath.normpath(task.folder), strictness=strictness.after(words))
        if not re.fullmatch(_SHELL, " ".join(words)) or task.folder.split("/")[0] in ("", ".."):
            raise UnreadError
        for call in calls_in(task.script, task.strictness):
            known = call.words[: next((index for index, word in enumerate(call.words) if _UNKNOWN in word), None)]
            starts = (n for n in range(min(len(known), 8)) if not n or known[n - 1] not in catalog().value_flags)
            tools = (catalog().checks.names_for(known[start:]) for start in starts)
            if known != call.words and known[:1] not in (("echo",), ("printf",)) and not any(tools):
                raise UnreadError
        self.tasks.append(task)

    def value(self, module: Justfile, tokens: Tokens, scope: Mapping[str, str]) -> str:
        """Evaluate an expression as far as it is plain. The commands that it runs become tasks."""
        parts = [self._count(self._part(module, token, scope)) for token in tokens]
        return "".join(parts) if all(token in ("+", "/") for token in tokens[1::2]) else _unknown(parts)

    def _part(self, module: Justfile, token: Any, scope: Mapping[str, str]) -> str:
        match token:
            case ["(", *inner]:
                return self.value(module, inner, scope)
            case ["quote(", *inner]:
                return shlex.quote(self.value(module, inner, scope))
            case ["env(" | "env_var_or_default(", str(name), ",", str(default)] if name not in module.variables:
                return f"${{{literal(name)}:-{self.value(module, [default], scope)}}}"
            case ["justfile_directory(" | "justfile_dir("]:
                return posixpath.normpath(f"$GITHUB_WORKSPACE/{self._root_folder}")
            case ["just_executable("]:
                return "just"
            case ["shell(", command]:
                return self._output(module, self.value(module, [command], scope))
            case str(command) if command.startswith("`"):
                return self._output(module, literal(command))
            case [str(opener), *inner] if opener != "shell(":
                return _unknown([self.value(module, [one], scope) for one in inner])
            case str(name) if name in scope:
                return scope[name]
            case str(name) if name in module.variables:
                if (module, name) not in self.values:
                    self.values[module, name] = self.value(module, module.variables[name], {})
                return self.values[module, name]
            case "+" | "/":
                return "/" if token == "/" else ""
            case str(word) if re.fullmatch(r"if|else|[A-Z_]+|[,=!~|]|&&", word):
                return _UNKNOWN
        return literal(token)

    def _output(self, module: Justfile, command: str) -> str:
        self._add(Task(f"output=$({command}\n)", self._folder(module)), module.settings.get("shell", ["'sh'"]))
        return _UNKNOWN

    def _folder(self, module: Justfile) -> str:
        return posixpath.join(module.folder, *map(literal, module.settings.get("working-directory", ())))

    def _count(self, text: str) -> str:
        """Give up where values or recipes multiply."""
        self._chars += len(text) + 1
        if self._chars > _MOST_CHARS:
            raise UnreadError
        return text


def _unknown(parts: list[str]) -> str:
    """If a part could start a command of its own, the value stands in a command's place."""
    return f"$({_UNKNOWN})" if any(re.search(r"[;&|`<>\n]|\$\(", part) for part in parts) else _UNKNOWN
