"""Reading a repository's workflows."""

import os

from verdict_gate.core.problem import Place, Problem
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.text import quote
from verdict_gate.core.yaml import WorkflowError
from verdict_gate.follow.files import Files
from verdict_gate.workflow.model import Workflow, parse_workflow
from verdict_gate.workspace.files import read_regular_file


class Repository(Files):
    def __init__(self, root: str) -> None:
        super().__init__(root)
        self.workflow_files = [name for name in self.names_in(WORKFLOWS_FOLDER) if name.endswith((".yml", ".yaml"))]
        self._workflows: dict[str, Workflow | Problem] = {}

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

    def _workflow_text(self, path: str) -> str:
        try:
            data = read_regular_file(os.path.join(self.root, path))
            return data.decode()
        except OSError as error:
            raise WorkflowError(f"The file can't be opened ({error.strerror}). Check it.") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise WorkflowError("It is not UTF-8. Save it in that encoding.", line) from None
