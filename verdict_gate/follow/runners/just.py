"""The commands that `just` would run. The recipes for all systems count, and what is not understood is not followed."""

import posixpath
import re
import shlex
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from verdict_gate.follow.files import Files, is_outside
from verdict_gate.follow.runners import justfile
from verdict_gate.follow.runners.justfile import Module, NotUnderstood, Recipe, Tokens, literal
from verdict_gate.follow.runners.task import Arguments, Task, parse_arguments
from verdict_gate.follow.shell import UNKNOWN_WORD, Strictness, calls_in
from verdict_gate.tools.catalog import catalog

STANDS_FOR_A_FLAG = re.compile(r"JUST_(?!VERSION|COLOR)")
_FILE_FLAGS, _FOLDER_FLAGS = ("-f", "--justfile"), ("-d", "--working-directory")
_VALUE_FLAGS = (*_FILE_FLAGS, *_FOLDER_FLAGS, "--color")
_KNOWN_FLAGS = {*_VALUE_FLAGS, "-v", "--verbose", "-q", "--quiet", "--yes", "--unstable", "--timestamp", "--unsorted"}
_ONLY_PRINT = {"-l", "--list", "--summary", "-V", "--version", "-h", "--help"}
_KNOWN_ATTRIBUTES = {
    *justfile.SYSTEMS,
    *justfile.HARMLESS_ATTRIBUTES,
    *("default", "no-cd", "positional-arguments", "script", "working-directory"),
}
_KNOWN_SHELL = r"(?:\S*env (?:-S )?)?(?:\S*/)?(?:ba|da|k|z)?sh(?: (?:[-+]\w+|pipefail|errexit|nounset))*"
# Four braces stand for two.
_INTERPOLATION = r"(?s)\{{4}|\{\{(?P<expression>(?>" + justfile.STRING + r"|.)*?)(?P<end>\}\}|\Z)"
_SHELL_VARIABLE = r'"\$@"|\$(?P<bare>\w+|[@*])|\$\{(?P<braced>\w+|[@*])(?P<default>:?-[^{}]{0,200})?\}'
_KEYWORD_CONSTANT_OR_OPERATOR = r"if|else|[A-Z_]+|[,=!~|]|&&"
_MOST_CHARS = 200_000


def tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    start = 0  # The flags after a recipe's name are that recipe's arguments.
    while start < len(words) and words[start].startswith("-"):
        start += 2 if words[start] in _VALUE_FLAGS else 1
    arguments = parse_arguments(words[:start], _VALUE_FLAGS)
    if other_flags := arguments.flags.keys() - _KNOWN_FLAGS:
        return [] if other_flags <= _ONLY_PRINT else None
    try:
        return _JustRun(arguments, folder, files).tasks_for(deque(words[start:]))
    except (NotUnderstood, RecursionError):
        return None


class _JustRun:
    """One start of `just`. In its methods, `bound` holds the values of the current recipe's parameters."""

    def __init__(self, arguments: Arguments, folder: str, files: Files) -> None:
        self._read: list[tuple[Module, str]] = []
        self._root = Module(_justfile_for(arguments, folder, files), files, self._read)
        self._called_in, self._justfile_folder = folder, self._root.folder
        if arguments.has(*_FOLDER_FLAGS):
            self._root.folder = arguments.folder(folder, *_FOLDER_FLAGS)
        self._tasks: list[Task] = []
        self._values: dict[tuple[Module, str], str] = {}
        self._started: set[tuple[object, ...]] = set()
        self._chars = 0

    def tasks_for(self, words: deque[str]) -> list[Task]:
        """The words set variables, and then name recipes with their arguments."""
        while words and "=" in words[0]:
            name, _, value = words.popleft().partition("=")
            self._values[self._root, name] = value
        for module in dict.fromkeys(module for module, _ in self._read):
            for name in module.variables:  # Their backticks run even if no recipe uses them.
                self._evaluate(module, [name], {})
        self._call(self._root, words)
        while words:
            self._call(self._root, words)
        return self._tasks

    def _call(self, module: Module, words: deque[str]) -> None:
        """Take one recipe and its arguments from the words, and add its tasks. With no words, it is the default one."""
        name, _, inner = (words.popleft() if words else module.default_recipe).partition("::")
        if name in module.aliases:
            name, _, inner = module.aliases[name].partition("::")
        if name in module.submodules:
            if inner:
                words.appendleft(inner)
            self._call(module.submodules[name], words)
            return
        if inner or name not in module.recipes:
            raise NotUnderstood
        parameters = module.recipes[name][0].parameters
        count = len(words) if any(one.takes_the_rest for one in parameters) else min(len(words), len(parameters))
        given = [words.popleft() for _ in range(count)]
        if (key := (module, name, *given)) not in self._started:
            self._started.add(key)
            for recipe in module.recipes[name]:
                self._start(module, recipe, given)

    def _start(self, module: Module, recipe: Recipe, given: Sequence[str]) -> None:
        if not recipe.attributes.keys() <= _KNOWN_ATTRIBUTES:
            raise NotUnderstood
        self._counted(str(recipe))
        bound, arguments = dict[str, str](), list(given)
        for index, parameter in enumerate(recipe.parameters):
            if index >= len(arguments) and (parameter.default or "*" not in parameter.signs):
                if not parameter.default:
                    raise NotUnderstood
                arguments.append(self._evaluate(module, parameter.default, bound))
            bound[parameter.name] = " ".join(arguments[index : None if parameter.takes_the_rest else index + 1])
        env = self._environment(module, recipe, bound, arguments)
        for dependency in recipe.dependencies if "&&" in recipe.dependencies else [*recipe.dependencies, "&&"]:
            if dependency == "&&":
                self._add_body(module, recipe, bound, env)
            else:
                self._call_dependency(module, dependency, bound)

    def _environment(
        self, module: Module, recipe: Recipe, bound: Mapping[str, str], arguments: Sequence[str]
    ) -> dict[str, str]:
        """Return the variables that a recipe's shell gets, with `$1` and `$@` if it has those."""
        exports_all = "export" in module.settings
        names = list(module.variables if exports_all else module.exported)
        names += [one.name for one in recipe.parameters if exports_all or "$" in one.signs]
        env = {name: self._evaluate(module, [name], bound) for name in names}
        if "positional-arguments" in module.settings or "positional-arguments" in recipe.attributes:
            env |= {str(number): word for number, word in enumerate(arguments, 1)}
            env["@"] = env["*"] = " ".join(arguments)
        return env

    def _call_dependency(self, module: Module, dependency: Any, bound: Mapping[str, str]) -> None:
        """It is a name, or else a name and its arguments in brackets."""
        name, *arguments = (dependency[1:] or [""]) if isinstance(dependency, list) else [dependency]
        words = deque([str(name), *(self._evaluate(module, [one], bound) for one in arguments)])
        self._call(module, words)
        if words or "+" in arguments or "/" in arguments:  # An operator would join two of them into one.
            raise NotUnderstood

    def _add_body(self, module: Module, recipe: Recipe, bound: Mapping[str, str], env: Mapping[str, str]) -> None:
        def interpolated(found: re.Match[str]) -> str:
            if found["expression"] is None:
                return "{{"
            if not found["end"]:
                raise NotUnderstood
            tokens = [token for line, _ in justfile.statements(found["expression"]) for token in line]
            return self._evaluate(module, tokens, bound)

        def expanded(found: re.Match[str]) -> str:
            """The shell reads no quote or comment in a variable's value."""
            value = env.get(found["bare"] or found["braced"] or "@")
            if value is None or (found["default"] and not value):
                return found[0]
            return re.sub(r"""['"`#<\\]""", "", self._counted(value))

        folder = posixpath.join(_folder_of(module), *map(literal, recipe.attributes.get("working-directory", ())))
        if "no-cd" in recipe.attributes:
            folder = self._called_in
        for written, shell in _scripts_of(recipe, module):
            script = re.sub(r"^(?:@-?|-@?)", "", written)
            hidden_by = "its line of the justfile begins with `-`" if written.startswith(("-", "@-")) else ""
            script = re.sub(_SHELL_VARIABLE, expanded, re.sub(_INTERPOLATION, interpolated, script))
            self._add(Task(script, folder, hidden_by=hidden_by, is_steered=recipe.is_for_some_systems), shell)

    def _add(self, task: Task, shell: Sequence[str]) -> None:
        lax = Strictness(why_it_goes_on="more commands follow it in a shell that `just` starts with no `-e`")
        task = task._replace(folder=posixpath.normpath(task.folder), strictness=lax.after(shell))
        if not re.fullmatch(_KNOWN_SHELL, " ".join(shell)) or is_outside(task.folder):
            raise NotUnderstood
        if any(_may_run_an_unknown_value(call.words) for call in calls_in(task.script, task.strictness)):
            raise NotUnderstood
        self._tasks.append(task)

    def _evaluate(self, module: Module, tokens: Tokens, bound: Mapping[str, str]) -> str:
        """Evaluate an expression as far as it only joins values. The commands that it runs become tasks."""
        parts = [self._counted(self._value_of(module, token, bound)) for token in tokens]
        return "".join(parts) if all(operator in ("+", "/") for operator in tokens[1::2]) else _unknown_from(parts)

    def _value_of(self, module: Module, token: Any, bound: Mapping[str, str]) -> str:
        match token:
            case ["(", *inner]:
                return self._evaluate(module, inner, bound)
            case ["quote(", *inner]:
                return shlex.quote(self._evaluate(module, inner, bound))
            case ["env(" | "env_var_or_default(", str(name), ",", str(default)] if name not in module.variables:
                return f"${{{literal(name)}:-{self._evaluate(module, [default], bound)}}}"
            case ["justfile_directory(" | "justfile_dir("]:
                return posixpath.normpath(f"$GITHUB_WORKSPACE/{self._justfile_folder}")
            case ["just_executable("]:
                return "just"
            case ["shell(", command]:
                return self._output_of(module, self._evaluate(module, [command], bound))
            case str(command) if command.startswith("`"):
                return self._output_of(module, literal(command))
            case [str(bracket), *inner] if bracket != "shell(":
                return _unknown_from([self._evaluate(module, [one], bound) for one in inner])
            case str(name) if name in bound:
                return bound[name]
            case str(name) if name in module.variables:
                if (module, name) not in self._values:
                    self._values[module, name] = self._evaluate(module, module.variables[name], {})
                return self._values[module, name]
            case "+":
                return ""
            case "/":
                return "/"
            case str(word) if re.fullmatch(_KEYWORD_CONSTANT_OR_OPERATOR, word):
                return UNKNOWN_WORD
        return literal(token)

    def _output_of(self, module: Module, command: str) -> str:
        self._add(Task(f"output=$({command}\n)", _folder_of(module)), _shell_of(module))
        return UNKNOWN_WORD

    def _counted(self, text: str) -> str:
        """Give up where values or recipes multiply."""
        self._chars += len(text) + 1
        if self._chars > _MOST_CHARS:
            raise NotUnderstood
        return text


def _justfile_for(arguments: Arguments, folder: str, files: Files) -> str:
    if arguments.has(*_FILE_FLAGS):
        return arguments.folder(folder, *_FILE_FLAGS)
    upwards = (justfile.justfile_in(str(one), files) for one in (folder, *PurePosixPath(folder).parents))
    return next(filter(None, upwards), "")


def _folder_of(module: Module) -> str:
    return posixpath.join(module.folder, *map(literal, module.settings.get("working-directory", ())))


def _scripts_of(recipe: Recipe, module: Module) -> Iterator[tuple[str, list[str]]]:
    """Yield each script with its shell. With `[script]` or a `#!` line the body is one, and otherwise each line is."""
    if "script" in recipe.attributes:
        interpreter = recipe.attributes["script"] or module.settings.get("script-interpreter", ["'sh -eu'"])
        yield recipe.body, _words_of(interpreter)
    elif recipe.body.startswith("#!"):
        yield recipe.body, [" ".join(recipe.body.partition("\n")[0].removeprefix("#!").split())]
    else:
        # A backslash at a line's end continues that line, unless it is a comment.
        joined = re.sub(r"(?m)^([ \t]*#.*)|\\\n[ \t]*(#?)", r"\1\2", recipe.body)
        yield from ((line, _shell_of(module)) for line in joined.split("\n") if line.strip())


def _shell_of(module: Module) -> list[str]:
    return _words_of(module.settings.get("shell", ["'sh'"]))


def _words_of(strings: Tokens) -> list[str]:
    """A setting has its strings in square brackets, and an attribute has them bare."""
    if strings and isinstance(strings[0], list):
        strings = strings[0][1:]
    return [literal(one) for one in strings if one != ","]


def _may_run_an_unknown_value(words: Sequence[str]) -> bool:
    """Such a value is harmless only as an argument of `echo`, or of a known tool. That may stand behind a launcher."""
    known = next((words[:index] for index, word in enumerate(words) if UNKNOWN_WORD in word), None)
    if known is None or (known and known[0] in ("echo", "printf")):
        return False
    value_flags = catalog().value_flags
    starts = (index for index in range(min(len(known), 8)) if not index or known[index - 1] not in value_flags)
    return not any(catalog().checks.names_for(known[start:]) for start in starts)


def _unknown_from(parts: Sequence[str]) -> str:
    """If a part could start a command of its own, the value stands in a command's place."""
    may_start_one = any(re.search(r"[;&|`<>\n]|\$\(", part) for part in parts)
    return f"$({UNKNOWN_WORD})" if may_start_one else UNKNOWN_WORD
