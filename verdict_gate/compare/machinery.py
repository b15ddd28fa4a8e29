"""The files with which the checks run: the scripts, the configurations, and the source files that those name."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from verdict_gate.audit.checks import step_named
from verdict_gate.compare.change import Change
from verdict_gate.compare.checks.side import Side
from verdict_gate.compare.marks import language_of
from verdict_gate.compare.settings.documents import Documents
from verdict_gate.compare.settings.knowledge import is_foreign, shared
from verdict_gate.compare.settings.setting import folder_of
from verdict_gate.compare.settings.setup import Setup, Usage
from verdict_gate.core.spec import Control
from verdict_gate.follow.commands import FoundCommand
from verdict_gate.follow.runners.task import table_at
from verdict_gate.follow.tool_calls import Followed, follow_command
from verdict_gate.tools.catalog import catalog
from verdict_gate.workflow.model import local_path

_WORD = re.compile(r"[\w./@-]+")
_IMPORT = re.compile(r"\bfrom ([\w.]+) import (\([^()]*\)|.*)")
_PARSED = (".toml", ".json", ".yml", ".yaml")
# An import may leave out a file's suffix, and name a folder for the file that stands for it.
_LEFT_OUT = re.compile(r"(?:/(?:index|__init__|__main__))?\.\w+$")


class Machinery:
    """That of the head, for every step of every workflow and for the controls' own commands."""

    def __init__(self, change: Change, controls: Sequence[Control], folder: str) -> None:
        self._change, self._files, self._folder = change, change.head, folder
        self._controls = controls

    @cached_property
    def side(self) -> Side:
        return Side(self._files, Documents(self._files, self._change.base))

    def use_of(self, path: str) -> str:
        """Say how a check may depend on a file, as the rest of a sentence. It is empty if nothing shows that."""
        if path in self._scripts:
            return "is a script that a step runs, or a part of one"
        if not language_of(path):
            return ""
        if any(path.startswith(f"{folder}/") or folder == "." for folder in self._actions):
            return "is a part of an action that a step uses"
        return "is named by a command or a configuration" if path in self._named else ""

    @cached_property
    def words(self) -> set[str]:
        """Those of the commands and the configurations. A test with such a mark may be left out."""
        return {word for text, _ in self._texts for word in re.findall(r"\w+", text)}

    @cached_property
    def _of_controls(self) -> list[Followed]:
        return list(map(self._followed, self._controls))

    def _followed(self, control: Control) -> Followed:
        if name := control.checker.step:
            step = step_named(name, self.side.by_job, self._files)
            return step.followed if step else Followed((), ())
        command = control.checker.command
        return follow_command(command, posixpath.normpath(posixpath.join(self._folder, command.cwd)), self._files)

    @cached_property
    def _commands(self) -> list[FoundCommand]:
        of_steps = (step.followed for steps in self.side.by_job.values() for step in steps)
        return [found for followed in (*of_steps, *self._of_controls) for found in followed.commands]

    @cached_property
    def _actions(self) -> set[str]:
        uses = (step.located.step.uses for steps in self.side.by_job.values() for step in steps)
        return {posixpath.normpath(path) for path in map(local_path, uses) if path}

    @cached_property
    def _scripts(self) -> set[str]:
        """A sweep with no built-in may have the project's own code as its checker, so there every import counts."""
        started = [path for found in self._commands for path in self._started_by(found)]
        read = [self._change.new.resolved(path) for path in self._files.texts]
        of_own_checkers = [
            path
            for control, followed in zip(self._controls, self._of_controls, strict=True)
            if control.sweep and not control.checker.built_in
            for found in followed.commands
            for path in self._started_by(found)
        ]
        beside = self._with_imports([*started, *read], anywhere=False)
        return beside | self._with_imports(of_own_checkers, anywhere=True)

    def _with_imports(self, scripts: Iterable[str], *, anywhere: bool) -> set[str]:
        """Add the source files that each names. Unless they may be anywhere, they lie in its folder or below that."""
        found = set(scripts)
        waiting = list(filter(language_of, found))
        while waiting:
            folder = folder_of(script := waiting.pop())
            named = self._named_in(self._files.text(script), [folder, folder_of(folder), ".", "src"])
            new = {path for path in named if anywhere or folder == "." or path.startswith(f"{folder}/")} - found
            found |= new
            waiting += new
        return found

    def _started_by(self, found: FoundCommand) -> Iterator[str]:
        """Besides a script, that may be a module, a command that the project installs, or the folder of a `go run`."""
        (program, *arguments), folder = found.call.words, found.task.folder
        installed = table_at(self._files.toml(folder, "pyproject.toml"), "project", "scripts").get(program, "")
        own = [found.path, program] if found.path != program else []
        # A word with a space is no path, but code that the interpreter is given.
        own += (word for word in arguments if posixpath.basename(word) in found.names[:1] and " " not in word)
        yield from self._named_in(" ".join((*own, str(installed))), [folder, f"{folder}/src"])
        if found.path.startswith("./") and (names := self._files.names_in(package := f"{folder}/{found.path}")):
            yield from filter(language_of, (posixpath.normpath(f"{package}/{name}") for name in names))

    @cached_property
    def _setups(self) -> list[Setup]:
        """A tool's usual configuration counts even if no step is seen to start that tool."""
        calls = (call for followed in self._of_controls for call in followed.calls)
        usages = [run.usage for run in self.side.runs]
        usages += (Usage(call.tool.name, call.found.task.folder, call.found.call.words[1:]) for call in calls)
        tools = [(tool.name, tool.configuration.files) for tool in catalog().tools.values() if tool.configuration]
        names = {name for _, files in tools for name in files}
        paths = [
            path for path in self._change.new.entries if posixpath.basename(path) in names and not is_foreign(path)
        ]
        self._change.new.read_ahead(paths)
        usages += (
            Usage(tool, folder_of(path)) for path in paths for tool, files in tools if posixpath.basename(path) in files
        )
        return [self.side.setups.of(usage) for usage in dict.fromkeys(usages)]

    @cached_property
    def _texts(self) -> list[tuple[str, str]]:
        """List what the commands and the configurations say, each with the folder from which its paths start."""
        texts = [(" ".join((*one.call.words, *one.variables.values())), one.task.folder) for one in self._commands]
        texts += (
            (" ".join(step.located.step.inputs.values()), ".") for steps in self.side.by_job.values() for step in steps
        )
        texts += ((value, self._folder) for control in self._controls for _, value in control.checker.command.env)
        tables = {(one.usage.tool, path): table for one in self._setups for path, table in one.sources}
        texts += ((str(table).replace("\\n", " "), folder_of(path)) for (_, path), table in tables.items())
        # A task may not be followed, and a configuration may not be parsed, so all of their text counts.
        packages = [path for path in self._files.texts if posixpath.basename(path) == "package.json"]
        texts += ((str(table_at(self.side.setups.documents.read(one), "scripts")), folder_of(one)) for one in packages)
        unread = {name for names in shared()["unread-files"].values() for name in names}
        whole = {path for one in self._setups for path in one.looked_at if language_of(path)}
        whole |= {path for path in self._files.texts if not (language_of(path) or path.endswith(_PARSED))}
        whole |= {path for path in self._change.new.entries if posixpath.basename(path) in unread}
        texts += ((f"./{posixpath.basename(one)} {self._files.text(one)}", folder_of(one)) for one in whole)
        return list(dict.fromkeys(texts))

    @cached_property
    def _named(self) -> set[str]:
        return {path for text, folder in self._texts for path in self._named_in(text, [folder, f"{folder}/src", "."])}

    def _named_in(self, text: str, folders: Iterable[str]) -> Iterator[str]:
        """Yield each source file for which a word may stand, as its path or as its module."""
        imported = (f"{one}.{name}" for one, names in _IMPORT.findall(text) for name in re.findall(r"\w+", names))
        for word in {*_WORD.findall(text), *_WORD.findall(text.replace("\\", "/")), *imported}:
            spellings = {one.lstrip("/") for one in (word, word.partition("/")[2], word.replace(".", "/"))} - {""}
            for path in {posixpath.normpath(f"{folder}/{one}") for folder in folders for one in spellings}:
                yield from map(self._change.new.resolved, self._by_spelling.get(path, ()))

    @cached_property
    def _by_spelling(self) -> dict[str, list[str]]:
        """TypeScript imports `a.ts` as `a.js`."""
        found: dict[str, list[str]] = {}
        for path in filter(language_of, self._change.new.entries):
            for spelling in {path, _LEFT_OUT.sub("", path), path.rpartition(".")[0], re.sub(r"ts$", "js", path)}:
                found.setdefault(spelling, []).append(path)
        return found
