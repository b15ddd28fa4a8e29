"""Reading a repository's workflows, and what their filters are held against: its files and its default branch."""

import json
from contextlib import suppress
from functools import cache, cached_property, reduce
from operator import getitem

from verdict_gate.core import limits
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import WORKFLOWS_FOLDER
from verdict_gate.core.text import quote
from verdict_gate.core.yaml import WorkflowError
from verdict_gate.follow.files import Files
from verdict_gate.process.context import Context
from verdict_gate.workflow.calls import file_called_by, with_its_calls
from verdict_gate.workflow.model import CALLED, Job, Workflow, parse_workflow
from verdict_gate.workspace.files import read_regular_file
from verdict_gate.workspace.git import GitError, find_git
from verdict_gate.workspace.paths import find_repo_root, repository_root
from verdict_gate.workspace.revisions import Revision
from verdict_gate.workspace.user_tree import UserTree


def name_of_the_event(context: Context) -> str:
    """It is empty outside GitHub Actions."""
    return context.env.get("GITHUB_EVENT_NAME", "") if context.env.get("GITHUB_ACTIONS") == "true" else ""


def field_of_the_event(context: Context, *keys: str) -> str:
    """Read a value of the event that started the running job. It is empty if there is none."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(reduce(getitem, keys, json.loads(read_regular_file(context.env["GITHUB_EVENT_PATH"]))) or "")
    return ""


def default_branch_of(context: Context) -> str:
    """It is empty if neither the event nor git can tell."""
    if named := field_of_the_event(context, "repository", "default_branch"):
        return named
    git, root = find_git(context), repository_root(context)
    return git.default_branch(root) if git and find_repo_root(root) == root else ""


class Repository(Files):
    def __init__(self, context: Context, revision: Revision | None = None) -> None:
        """It is the one that holds the working directory. Its files are those on the disk, or else the revision's."""
        super().__init__(repository_root(context), revision)
        self._context, self._revision = context, revision
        self.workflow_files = [name for name in self.names_in(WORKFLOWS_FOLDER) if name.endswith((".yml", ".yaml"))]
        self._workflows: dict[str, Workflow | Problem] = {}
        self._as_written = cache(self._parse)

    def workflow(self, file: str) -> Workflow | Problem:
        """Return one of `workflow_files`, or why it can't be read."""
        if file not in self._workflows:
            read = self._as_written(file)
            if isinstance(read, Workflow) and CALLED in read.triggers and read.triggers[CALLED].inputs:
                others = [one for one in map(self._as_written, self.workflow_files) if isinstance(one, Workflow)]
                read = with_its_calls(read, others)
            self._workflows[file] = read
        return self._workflows[file]

    def _parse(self, file: str) -> Workflow | Problem:
        path = f"{WORKFLOWS_FOLDER}/{file}"
        try:
            return parse_workflow(file, self._workflow_text(path))
        except WorkflowError as error:
            return Problem(f"The workflow {quote(file)} can't be read. {error}", Place(path, error.line))

    @property
    def workflows(self) -> list[Workflow]:
        return [read for read in map(self.workflow, self.workflow_files) if isinstance(read, Workflow)]

    @property
    def unreadable(self) -> list[Problem]:
        return [read for read in map(self.workflow, self.workflow_files) if isinstance(read, Problem)]

    def job(self, file: str, job_id: str) -> tuple[Workflow, Job]:
        """Find a job that is known to be there. With names in place of records, a caller's results can be cached."""
        workflow = self.workflow(file)
        assert isinstance(workflow, Workflow)
        return workflow, workflow.jobs[job_id]

    def called_by(self, job: Job) -> Workflow | None:
        """Return the reusable workflow that the job calls, if it is in this repository and can be read."""
        file = file_called_by(job)
        called = self.workflow(file) if file in self.workflow_files else None
        return called if isinstance(called, Workflow) else None

    def callers_of(self, called: Workflow) -> list[tuple[Workflow, Job]]:
        return [(one, job) for one in self.workflows for job in one.jobs.values() if self.called_by(job) is called]

    @cached_property
    def paths(self) -> list[str]:
        """The files that git tracks or does not ignore."""
        if self._revision:
            return list(self._revision.entries)
        git = find_git(self._context)
        try:
            listing = git and git.list_files(self.root)
        except GitError as error:
            raise UsageError(Problem(f"The repository's files can't be listed. {error}")) from None
        return (
            [*listing.tracked, *listing.untracked]
            if listing
            else UserTree(self.root, self.root, self._context.scratch).walk("").paths
        )

    @cached_property
    def default_branch(self) -> str:
        return default_branch_of(self._context)

    def _workflow_text(self, path: str) -> str:
        if self._revision and self._revision.resolved(path) != path:
            raise WorkflowError("It is a link, or lies behind one, and GitHub follows none here. Make it a file.")
        try:
            data = self.tree.read(path, limits.REPORT_BYTES)
            return data.decode()
        except OSError as error:
            raise WorkflowError(f"The file can't be opened ({error.strerror}). Check it.") from None
        except UnicodeDecodeError as error:
            line = data.count(b"\n", 0, error.start) + 1
            raise WorkflowError("It is not UTF-8. Save it in that encoding.", line) from None
