"""Reading a repository's workflows, and the other files that say what their steps run."""

import os
import posixpath
import tomllib
from contextlib import suppress
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.problem import Place, Problem
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.text import quote
from verdict_gate.workflow.model import Workflow, parse_workflow
from verdict_gate.workflow.yaml_reader import WorkflowError
from verdict_gate.workspace.reading import read_regular_file


class Repository:
    """Its methods take paths from the root, with forward slashes. Each file is read once."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.workflow_files = [name for name in self.names_in(WORKFLOWS_FOLDER) if name.endswith((".yml", ".yaml"))]
        self._workflows: dict[str, Workflow | Problem] = {}
        self._texts: dict[str, str] = {}
        self._tables: dict[str, dict[str, Any]] = {}

    def workflow(self, file: str) -> Workflow | Problem:
        """Return one of `workflow_files`, or why it can't be read."""
        if file not in self._workflows:
            path = f"{WORKFLOWS_FOLDER}/{file}"
            try:
                self._workflows[file] = parse_workflow(file, self._workflow_text(path))
            except WorkflowError as error:
                message = f"The workflow {quote(file)} can't be read. {error}"
                self._workflows[file] = Problem(message, Place(path, error.line))
        return self._workflows[file]

    @property
    def workflows(self) -> list[Workflow]:
        return [read for read in map(self.workflow, self.workflow_files) if isinstance(read, Workflow)]

    @property
    def unreadable(self) -> list[Problem]:
        return [read for read in map(self.workflow, self.workflow_files) if isinstance(read, Problem)]

    def names_in(self, folder: str) -> list[str]:
        with suppress(OSError, ValueError):
            return sorted(os.listdir(os.path.join(self.root, folder)))
        return []

    def text(self, *parts: str) -> str:
        """Read a file such as a Makefile. The result is empty if the repository has no such text file."""
        path = posixpath.normpath(posixpath.join(*parts))
        if path not in self._texts:
            self._texts[path] = ""
            with suppress(OSError, ValueError):
                is_inside = not posixpath.isabs(path) and path.split("/")[0] != ".."
                if is_inside and os.path.getsize(full := os.path.join(self.root, path)) <= limits.WORKFLOW_CHARS:
                    self._texts[path] = read_regular_file(full).decode("utf-8-sig").replace("\r\n", "\n")
        return self._texts[path]

    def toml(self, *parts: str) -> dict[str, Any]:
        """Parse a TOML file. If it is broken, its own tool will say so."""
        text = self.text(*parts)
        if text not in self._tables:
            self._tables[text] = {}
            with suppress(ValueError, RecursionError):
                self._tables[text] = tomllib.loads(text)
        return self._tables[text]

    def _workflow_text(self, path: str) -> str:
        try:
            data = read_regular_file(os.path.join(self.root, path))
            return data.decode()
        except OSError as error:
            raise WorkflowError(f"The file can't be opened ({error.strerror}). Check it.") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise WorkflowError("It is not UTF-8. Save it in that encoding.", line) from None
