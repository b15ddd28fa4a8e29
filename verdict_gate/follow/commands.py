"""Following a script through its launchers, task runners and the repository's scripts, down to the commands it runs."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from verdict_gate.core.text import quote
from verdict_gate.follow.files import Files
from verdict_gate.follow.runners import just, make, package_json, pre_commit, pyproject, python_calls, tox
from verdict_gate.follow.runners.task import Runner, Task
from verdict_gate.follow.shell import UNKNOWN_WORD, Call, Strictness, calls_in
from verdict_gate.tools.catalog import catalog

_RUNNERS: dict[str, Runner] = {
    **dict.fromkeys(("make", "gmake"), make.tasks),
    "just": just.tasks,
    "npm": package_json.npm_tasks,
    **dict.fromkeys(("pnpm", "yarn", "bun"), package_json.manager_tasks),
    **dict.fromkeys(("npm-run-all", "npm-run-all2", "run-s", "run-p", "concurrently"), package_json.several_tasks),
    **dict.fromkeys(("turbo", "lerna"), package_json.workspace_tasks),
    "tox": tox.tasks,
    "nox": python_calls.nox_tasks,
    **dict.fromkeys(("pre-commit", "pre_commit", "prek"), pre_commit.tasks),
    **dict.fromkeys(("poe", "poethepoet"), pyproject.poe_tasks),
    "pdm": pyproject.pdm_tasks,
    "pixi": pyproject.pixi_tasks,
    "hatch": pyproject.hatch_tasks,
}
_SHELLS = ("sh", "bash", "zsh", "dash", "ksh")
_INTERPRETERS = (*_SHELLS, "source", ".", "python", "node", "tsx", "ts-node", "pwsh", "ruby", "perl")
_DECLARATIONS = ("export", "local", "readonly", "declare")
_START_NOTHING = ("return", "shift", "break", "continue", "unset", "case", "for")
_ASSIGNMENT = re.compile(r"(?s)([A-Za-z_]\w*)=(.*)")
_DEEPEST = 12
_MOST_COMMANDS = 5_000
_MOST_WORDS = 200
_LONGEST_VALUE = 2_000

VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}]*))?\})")
# A flag, a duration, an expression that could not be looked up, or a flake of nix.
_NO_PROGRAM = rf"-|\d[\d.]*[smh]?$|{re.escape(UNKNOWN_WORD)}$|\.#"
_MOST_PYTHON_FLAGS = 5


class FoundCommand(NamedTuple):
    """One command that would run. Its first word is the bare name of its program."""

    call: Call
    task: Task  # The script that holds it.
    path: str  # Its program, as the script spells it.
    depth: int  # This is 0 in the step's own script.
    names: tuple[str, ...] = ()  # For a runner or a script, the words that name what it runs.
    is_followed: bool = False
    has_tasks: bool = False  # Whether a script was found behind it. One that several legs share is listed only once.
    inner: int = 0  # How many of the commands after this one lie behind it.
    variables: Mapping[str, str] = {}  # Those that the workflow or a script is seen to give it.

    @property
    def text(self) -> str:
        return " ".join(self.call.words)

    @property
    def is_everyday(self) -> bool:
        """Whether it is a program such as `echo` or `pip`, and no program of the step's own."""
        program, *arguments = self.call.words
        return not self.names and program in catalog().everyday_programs and "run" not in arguments[:2]

    def has_sign(self, sign: str) -> bool:
        return sign in catalog().signs.names_for(self.call.words)

    @property
    def is_in_a_branch(self) -> bool:
        return self.call.is_in_a_branch or self.task.is_in_a_branch

    @property
    def compares_the_tree(self) -> bool:
        words = self.call.words
        return words[0] == "git" and bool({"diff", "diff-index", "diff-files", "status"} & set(words))

    @property
    def why_its_failure_is_lost(self) -> str:
        return f"A failure of {quote(self.text)} is lost, because {self.call.hidden_by}. Let it fail the step."


def follow(variants: Iterable[tuple[Task, Mapping[str, str]]], files: Files) -> list[FoundCommand]:
    """List the commands in the order in which they would start. Nothing is run.

    Each variant is the step's script with its variables, for one matrix leg. What they share is followed once.
    """
    follower = _Follower(files)
    for task, variables in variants:
        follower.read(task, dict(variables), (), is_tested=False)
        follower.in_earlier_variants |= follower.followed
    return follower.found


class _Follower:
    def __init__(self, files: Files) -> None:
        self.found: list[FoundCommand] = []
        self.followed: set[Task] = set()
        self.in_earlier_variants: set[Task] = set()
        self._files = files

    def read(self, task: Task, variables: dict[str, str], above: tuple[Task, ...], *, is_tested: bool) -> None:
        before_cd, subshell, outside_subshell = task.folder, 0, ""
        for call in calls_in(task.script, task.strictness):
            if outside_subshell and call.subshell != subshell:
                task, outside_subshell = task._replace(folder=outside_subshell), ""
            if len(self.found) >= _MOST_COMMANDS:
                return
            if call.writes_to:
                self.found.append(FoundCommand(Call((">", call.writes_to)), task, ">", len(above)))
            if not call.words or call.words[0] in _START_NOTHING:
                continue
            words = [part for word in call.words[:_MOST_WORDS] for part in _expanded(word, variables)]
            assignments = [found for found in map(_ASSIGNMENT.fullmatch, words) if found]
            if len(assignments) == len(words) or words[0] in _DECLARATIONS:
                variables |= {found[1]: found[2][:_LONGEST_VALUE] for found in assignments}
            elif words[0] in ("cd", "pushd") and (folder := self._folder(task, words[-1])):
                if call.subshell and not outside_subshell:
                    subshell, outside_subshell = call.subshell, task.folder
                before_cd, task = task.folder, task._replace(folder=folder)
            elif words in (["popd"], ["cd", "-"]):
                task = task._replace(folder=before_cd)
            else:
                call = call._replace(hidden_by=call.hidden_by or task.hidden_by, is_tested=call.is_tested or is_tested)
                self._read_command(call, words, task, dict(variables), above)

    def _folder(self, task: Task, path: str) -> str:
        """Find the repository's folder to which `cd` leads. If there is none, the result is empty."""
        from_root = re.fullmatch(r"\$\{?GITHUB_WORKSPACE\}?(/.*|)", path)
        folder = posixpath.normpath(f".{from_root[1]}" if from_root else posixpath.join(task.folder, path))
        return folder if not posixpath.isabs(folder) and self._files.names_in(folder) else ""

    def _read_command(
        self, call: Call, words: list[str], task: Task, variables: dict[str, str], above: tuple[Task, ...]
    ) -> None:
        launcher = ""
        while True:
            while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
                variables[assignment[1]] = assignment[2]
                del words[0]
            if not words:
                return
            path, words = words[0], [program_name(words[0]), *words[1:]]
            launched = launched_command(words)
            own = words[: max(1, len(words) - len(launched or ()))]
            # With `python -m`, it is the Python's path that says which environment is meant.
            found = FoundCommand(call._replace(words=tuple(own)), task, launcher or path, len(above))
            self.found.append(found._replace(variables=variables))
            if launched is None:
                break
            if own[0] == "find" and ";" in launched and not call.is_tested:
                call = call._replace(hidden_by=call.hidden_by or "`find` ignores the exit code of `-exec` with `;`")
            words, launcher = launched, path if words[0] == "python" else ""
        names, tasks = self._behind(path, words, task, variables)
        if not names and tasks is None:
            return
        position = len(self.found) - 1
        for inner in tasks or ():
            inner = inner._replace(
                hidden_by=call.hidden_by or inner.hidden_by,
                is_in_a_branch=task.is_in_a_branch or call.is_in_a_branch,
                has_own_environment=task.has_own_environment or inner.has_own_environment,
                fails_on_a_change=task.fails_on_a_change or inner.fails_on_a_change,
            )
            if len(above) < _DEEPEST and inner not in above and inner not in self.in_earlier_variants:
                self.followed.add(inner)
                self.read(inner, dict(variables), (*above, inner), is_tested=call.is_tested)
        behind = len(self.found) - position - 1
        self.found[position] = self.found[position]._replace(
            names=names, is_followed=tasks is not None, has_tasks=any(one.script for one in tasks or ()), inner=behind
        )

    def _behind(
        self, path: str, words: list[str], task: Task, variables: Mapping[str, str]
    ) -> tuple[tuple[str, ...], list[Task] | None]:
        """Return the names of what a runner or a script is to run, and its tasks if they can be read."""
        program, arguments = words[0], tuple(words[1:])
        if program == "eval":
            return (), [Task(" ".join(arguments), task.folder, task.strictness)]
        if "/" not in path and program not in (*_RUNNERS, *_INTERPRETERS, *catalog().unread_runners):
            return (), None
        plain = [word for word in arguments if not word.startswith("-") and "=" not in word]
        if program == "node" and "--run" in arguments:
            program, arguments = "npm", ("run", *plain)
        if program == "tox":
            arguments = (*tox.flags_for(variables, arguments), *arguments)
        if program == "just" and any(map(just.STANDS_FOR_A_FLAG.match, variables)):
            return (program, *plain), None
        if _RUNNERS.get(program) is pre_commit.tasks:
            arguments += tuple(f"--skip={name.strip()}" for name in variables.get("SKIP", "").split(","))
        if program in _RUNNERS:
            tasks = _tasks_of_runner(program, arguments, task.folder, self._files)
            return () if tasks == [] else (program, *plain), tasks
        if program in catalog().unread_runners:
            return (program, *plain), None
        if program in _SHELLS and plain and any(re.fullmatch(r"-[a-z]*c", word) for word in arguments):
            script = next(word for word in reversed(arguments) if " " in word or word == plain[0])
            return (), [Task(script, task.folder, Strictness().after([word for word in arguments if word != script]))]
        has_inline_code = program not in _SHELLS and arguments[:1] in (("-c",), ("-e",), ("-p",), ("--test",))
        if program in _INTERPRETERS and plain and not has_inline_code:
            flags = arguments[: arguments.index(plain[0])]
            return (posixpath.basename(plain[0]),), self._script(plain[0], program, flags, task)
        return ((program,), self._script(path, "", (), task)) if "/" in path else ((), None)

    def _script(self, path: str, interpreter: str, flags: Sequence[str], task: Task) -> list[Task]:
        """Read a script of the repository. A variable before its path may mean the root, or the caller's folder."""
        if path.endswith("bin/activate"):  # It belongs to an environment, and starts nothing.
            return []
        tail = re.sub(r"^\$[^/]*/", "", path)
        folders = [task.folder] if tail == path else [posixpath.dirname(task.file), task.folder, "."]
        file = next(filter(self._files.text, (posixpath.normpath(posixpath.join(one, tail)) for one in folders)), "")
        text = self._files.text(file)
        first_line = text.partition("\n")[0].split() if text.startswith("#!") and not interpreter else []
        languages = {interpreter, *map(program_name, first_line)}
        if "python" in languages or path.endswith(".py"):
            return python_calls.script_tasks(text, task.folder)
        if languages & {"source", "."}:
            return [Task(text, task.folder, task.strictness, file=file)]
        is_javascript = re.search(r"\.[cm]?[jt]sx?$", path)  # bun starts such a file by its path alone.
        if languages & set(_SHELLS) or not (interpreter or first_line or is_javascript):
            strictness = Strictness(why_it_goes_on="more commands follow it in a script with no `set -e`")
            return [Task(text, task.folder, strictness.after([*flags, *first_line[1:]]), file=file)]
        return []


@lru_cache(maxsize=256)
def _tasks_of_runner(program: str, arguments: tuple[str, ...], folder: str, files: Files) -> list[Task] | None:
    return _RUNNERS[program](arguments, folder, files)


def _expanded(word: str, variables: Mapping[str, str]) -> list[str]:
    """Fill in the variables that are known. A word that is only a variable may be several words."""

    def value(found: re.Match[str]) -> str:
        return variables.get(found[1] or found[2], found[0] if found[3] is None else found[3])

    if "$" not in word:
        return [word]
    filled = VARIABLE.sub(value, word[:_LONGEST_VALUE]) + word[_LONGEST_VALUE:]
    return filled.split() if VARIABLE.fullmatch(word) else [filled]


@lru_cache(maxsize=1024)
def program_name(path: str) -> str:
    """Make `pytest` of `.venv/bin/pytest.exe`, `${PREFIX}pytest`, `pytest@8` or `$PYTEST`."""
    name = re.split(r"[/\\]", re.sub(r"(?<=\w)(?:/v\d+)?(?:@|==)[^/]*$", "", path))[-1]
    if variable := VARIABLE.match(name):
        name = name[variable.end() :] or (variable[1] or variable[2]).lower().replace("_", "-")
    name = re.sub(r"\.(?:exe|cmd|bat)$", "", name)
    return re.sub(r"^(python|pip|py|pypy)[\d.]*t?$", lambda found: "pip" if found[1] == "pip" else "python", name)


def launched_command(words: list[str]) -> list[str] | None:
    """Return the command that a launcher starts. The result is None if this is no launcher."""
    program = words[0]
    if (program == "python" or program.startswith("$")) and "-m" in words[1 : 1 + _MOST_PYTHON_FLAGS]:
        flag = words.index("-m")
        return None if any(word.endswith(".py") for word in words[:flag]) else words[flag + 1 :]
    if program == "node" and (start := next((n for n, word in enumerate(words) if not word.startswith("-") and n), 0)):
        is_a_package = "node_modules/" in words[start]
        return [re.sub(r"\.[cm]?js$", "", words[start]), *words[start + 1 :]] if is_a_package else None
    if program == "find":
        return next((words[index + 1 :] for index, word in enumerate(words) if word in ("-exec", "-execdir")), None)
    if words[:2] == ["command", "-v"]:
        return []
    if program in ("docker", "podman") and "run" in words[1:3]:  # An image is often named after its tool.
        tails = ([program_name(words[index]).partition(":")[0], *words[index + 1 :]] for index in range(2, len(words)))
        return next(filter(catalog().checks.names_for, tails), None)
    for launcher in catalog().launchers.get(program, ()):
        rest = words
        for word in launcher:
            if rest[:1] != [word]:
                break
            rest = _after_flags(rest[1:], program)
        else:
            return rest
    return None


def _after_flags(words: list[str], launcher: str) -> list[str]:
    position, value_flags = 0, catalog().value_flags.union(catalog().own_value_flags.get(launcher, ()))
    while position < len(words) and re.match(_NO_PROGRAM, words[position]):
        position += 1 + (words[position] in value_flags)
    return words[position:]
