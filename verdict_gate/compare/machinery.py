"""The files with which the checks run: the scripts, the configurations, and the source files that those name."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from verdict_gate.audit.checks import SurveyedStep, step_named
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
_PYTHON_IMPORT = re.compile(r"\bfrom ([\w.]+) import (\([^()]*\)|.*)")
_PARSED_SUFFIXES = (".toml", ".json", ".yml", ".yaml")
# An import may leave out a file's suffix, and name a folder for the file that stands for it.
_LEFT_OUT_BY_AN_IMPORT = re.compile(r"(?:/(?:index|__init__|__main__))?\.\w+$")

# What a command or a configuration says, and the folder from which its paths start.
_Text = tuple[str, str]


class Machinery:
    """That of the head, for every step of every workflow and for the controls' own commands."""

    def __init__(self, change: Change, controls: Sequence[Control], folder: str) -> None:
        """`folder` is the controls' working directory, from the repository's root."""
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
        if any(_is_below(path, folder) for folder in self._action_folders):
            return "is a part of an action that a step uses"
        return "is named by a command or a configuration" if path in self._named_sources else ""

    @cached_property
    def words(self) -> set[str]:
        """Those of the commands and the configurations. A test with such a mark may be left out."""
        return {word for text, _ in self._texts for word in re.findall(r"\w+", text)}

    @cached_property
    def _steps(self) -> list[SurveyedStep]:
        return [step for steps in self.side.by_job.values() for step in steps]

    @cached_property
    def _followed_controls(self) -> list[Followed]:
        return list(map(self._follow, self._controls))

    def _follow(self, control: Control) -> Followed:
        if name := control.checker.step:
            step = step_named(name, self.side.by_job, self._files)
            return step.followed if step else Followed((), ())
        command = control.checker.command
        return follow_command(command, posixpath.normpath(posixpath.join(self._folder, command.cwd)), self._files)

    @cached_property
    def _commands(self) -> list[FoundCommand]:
        all_followed = [step.followed for step in self._steps] + self._followed_controls
        return [found for followed in all_followed for found in followed.commands]

    @cached_property
    def _action_folders(self) -> set[str]:
        return {posixpath.normpath(path) for step in self._steps if (path := local_path(step.located.step.uses))}

    @cached_property
    def _scripts(self) -> set[str]:
        """The files that the commands start or that were read to follow them, with what those import."""
        started = [path for found in self._commands for path in self._started_by(found)]
        read = [self._change.new.resolved(path) for path in self._files.texts]
        # A sweep with no built-in may have the project's own code as its checker, so there every import counts.
        own_checkers = []
        for control, followed in zip(self._controls, self._followed_controls, strict=True):
            if control.sweep and not control.checker.built_in:
                own_checkers += [path for found in followed.commands for path in self._started_by(found)]
        return self._with_imports(started + read, anywhere=False) | self._with_imports(own_checkers, anywhere=True)

    def _with_imports(self, scripts: Iterable[str], *, anywhere: bool) -> set[str]:
        """Add the source files that each names. Unless they may be anywhere, they lie in its folder or below that."""
        found = set(scripts)
        waiting = list(filter(language_of, found))
        while waiting:
            script = waiting.pop()
            folder = folder_of(script)
            named = self._sources_named_in(self._files.text(script), [folder, folder_of(folder), ".", "src"])
            new = {path for path in named if anywhere or _is_below(path, folder)} - found
            found |= new
            waiting += new
        return found

    def _started_by(self, found: FoundCommand) -> Iterator[str]:
        """Besides a script, that may be a module, a command that the project installs, or the folder of a `go run`."""
        program, *arguments = found.call.words
        folder = found.task.folder
        names = [found.path, program] if found.path != program else []
        # A word with a space is no path, but code that the interpreter is given.
        names += [word for word in arguments if posixpath.basename(word) in found.names[:1] and " " not in word]
        entry_points = table_at(self._files.toml(folder, "pyproject.toml"), "project", "scripts")
        names.append(str(entry_points.get(program, "")))
        yield from self._sources_named_in(" ".join(names), [folder, f"{folder}/src"])
        if found.path.startswith("./"):
            package = f"{folder}/{found.path}"
            paths = (posixpath.normpath(f"{package}/{name}") for name in self._files.names_in(package))
            yield from filter(language_of, paths)

    @cached_property
    def _texts(self) -> list[_Text]:
        return list(dict.fromkeys([*self._texts_of_commands(), *self._texts_of_configurations()]))

    def _texts_of_commands(self) -> Iterator[_Text]:
        for found in self._commands:
            yield " ".join((*found.call.words, *found.variables.values())), found.task.folder
        for step in self._steps:
            yield " ".join(step.located.step.inputs.values()), "."
        for control in self._controls:
            yield from ((value, self._folder) for _, value in control.checker.command.env)

    def _texts_of_configurations(self) -> Iterator[_Text]:
        setups = [self.side.setups.of(usage) for usage in dict.fromkeys(self._usages())]
        tables = {(setup.usage.tool, path): table for setup in setups for path, table in setup.sources}
        for (_, path), table in tables.items():
            yield str(table).replace("\\n", " "), folder_of(path)
        # A task may not be followed, and a configuration may not be parsed, so all of their text counts.
        for path in [path for path in self._files.texts if posixpath.basename(path) == "package.json"]:
            yield str(table_at(self.side.setups.documents.read(path), "scripts")), folder_of(path)
        for path in self._unparsed_files(setups):
            yield f"./{posixpath.basename(path)} {self._files.text(path)}", folder_of(path)

    def _usages(self) -> Iterator[Usage]:
        """A tool's usual configuration counts even if no step is seen to start that tool."""
        yield from (run.usage for run in self.side.runs)
        for followed in self._followed_controls:
            for call in followed.calls:
                yield Usage(call.tool.name, call.found.task.folder, call.found.call.words[1:])
        tools_by_file: dict[str, list[str]] = {}
        for tool in catalog().tools.values():
            for name in tool.configuration.files if tool.configuration else ():
                tools_by_file.setdefault(name, []).append(tool.name)
        head = self._change.new
        paths = [path for path in head.entries if posixpath.basename(path) in tools_by_file and not is_foreign(path)]
        head.read_ahead(paths)
        for path in paths:
            yield from (Usage(tool, folder_of(path)) for tool in tools_by_file[posixpath.basename(path)])

    def _unparsed_files(self, setups: Iterable[Setup]) -> set[str]:
        """The configurations that are programs, files such as a Makefile, and those for which there is no reader."""
        with_no_reader = {name for names in shared()["unread-files"].values() for name in names}
        paths = {path for setup in setups for path in setup.looked_at if language_of(path)}
        paths |= {path for path in self._files.texts if not (language_of(path) or path.endswith(_PARSED_SUFFIXES))}
        return paths | {path for path in self._change.new.entries if posixpath.basename(path) in with_no_reader}

    @cached_property
    def _named_sources(self) -> set[str]:
        return {
            path for text, start in self._texts for path in self._sources_named_in(text, [start, f"{start}/src", "."])
        }

    def _sources_named_in(self, text: str, folders: Sequence[str]) -> Iterator[str]:
        """Yield each source file for which a word may stand, as its path or as its module, from one of the folders."""
        words = {*_WORD.findall(text), *_WORD.findall(text.replace("\\", "/"))}
        for package, names in _PYTHON_IMPORT.findall(text):
            words.update(f"{package}.{name}" for name in re.findall(r"\w+", names))
        for word in words:
            without_its_first_folder, module_as_a_path = word.partition("/")[2], word.replace(".", "/")
            spellings = {one.lstrip("/") for one in (word, without_its_first_folder, module_as_a_path)} - {""}
            for path in {posixpath.normpath(f"{folder}/{one}") for folder in folders for one in spellings}:
                yield from map(self._change.new.resolved, self._sources_by_spelling.get(path, ()))

    @cached_property
    def _sources_by_spelling(self) -> dict[str, list[str]]:
        sources: dict[str, list[str]] = {}
        for path in filter(language_of, self._change.new.entries):
            as_typescript_imports_it = re.sub(r"ts$", "js", path)
            without_suffix = path.rpartition(".")[0]
            for spelling in {path, without_suffix, _LEFT_OUT_BY_AN_IMPORT.sub("", path), as_typescript_imports_it}:
                sources.setdefault(spelling, []).append(path)
        return sources


def _is_below(path: str, folder: str) -> bool:
    return folder == "." or path.startswith(f"{folder}/")
