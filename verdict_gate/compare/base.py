"""Choosing the commit that a change is held against. Nothing is fetched."""

from typing import NamedTuple

from verdict_gate.compare.change import Change
from verdict_gate.core.problem import Problem, UsageError
from verdict_gate.core.text import quote
from verdict_gate.process.context import Context
from verdict_gate.workflow.model import PULL_REQUESTS, TARGET
from verdict_gate.workflow.repository import default_branch_of, field_of_the_event, name_of_the_event
from verdict_gate.workspace.git import Git, find_git
from verdict_gate.workspace.paths import find_repo_root
from verdict_gate.workspace.revisions import Revision, entries_of_commit, entries_of_working_tree


class History(NamedTuple):
    git: Git
    root: str
    context: Context

    def commit(self, name: str) -> str:
        """The result is empty if the repository has no such commit."""
        return name and self._ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")

    def head(self, name: str = "HEAD") -> str:
        """Raise UsageError if it is not there."""
        if not (commit := self.commit(name)):
            raise UsageError(Problem(f"There is no commit {quote(name or 'HEAD')}. Check the name, or commit first."))
        return commit

    def change(self, base: str, head: str, *, with_the_working_tree: bool = False) -> Change:
        git, root, context = self
        old = entries_of_commit(git, root, base)
        new = entries_of_working_tree(git, root, head) if with_the_working_tree else entries_of_commit(git, root, head)
        kept: dict[str, bytes] = {}
        return Change(context, Revision(git, root, old, kept), Revision(git, root, new, kept))

    def changed_files(self, base: str, head: str) -> dict[str, bool]:
        """Say of each file that differs between two commits whether it is in both, with another mode."""
        fields = self.git.run(self.root, "diff-tree", "-r", "-z", "--no-renames", base, head).split("\0")[:-1]
        modes = ({*details.lstrip(":").split()[:2]} - {"000000"} for details in fields[::2])
        return {path: len(own) > 1 for path, own in zip(fields[1::2], modes, strict=True)}

    def base_of(self, head: str, named: str) -> str:
        """Raise UsageError if it is not there."""
        event = name_of_the_event(self.context)
        if named:
            return self._merge_base(head, [self.commit(named) or self.commit(f"origin/{named}")], named)
        if event in PULL_REQUESTS:
            return self._of_a_pull_request(head, is_target=event == TARGET)
        if event == "merge_group" and (base := self._field("merge_group", "base_sha")):
            return self._required(base, "The merge group's base", 0)
        if event == "push" and (before := self._field("before")).strip("0"):
            # After a forced push the old commit is on no branch, so no depth would bring it.
            is_lost = self._field("forced") and not self.commit(before) and not self._is_shallow
            if not is_lost or self._field("ref") == f"refs/heads/{default_branch_of(self.context)}":
                return self._required(before, "The commit before the push", 0)
        return self._of_the_default_branch(head)

    def _of_a_pull_request(self, head: str, *, is_target: bool) -> str:
        """The first parent of GitHub's merge commit is newer than the event's base, if the branch has moved on."""
        # This shows the parents even in a shallow clone.
        header = self._ask("cat-file", "commit", head).partition("\n\n")[0]
        parents = [line.removeprefix("parent ") for line in header.split("\n") if line.startswith("parent ")]
        own, base, branch = (
            self._field("pull_request", *keys) for keys in (("head", "sha"), ("base", "sha"), ("base", "ref"))
        )
        is_the_events = not is_target and head != own and (not own or head == self.context.env.get("GITHUB_SHA"))
        if len(parents) == 2 and (parents[1] == own or is_the_events):
            return self._required(parents[0], "The pull request's base", 2)
        if own and head != own and self._ask("merge-base", head, own) != own:
            advice = "Run the gate on `pull_request`, and give the checkout `fetch-depth: 2` and no `ref`."
            raise UsageError(Problem(f"The checkout does not hold the pull request's changes. {advice}"))
        return self._merge_base(head, [self.commit(base) or self.commit(branch and f"origin/{branch}")], base or branch)

    def _of_the_default_branch(self, head: str) -> str:
        """Of the local branch and the remote one, the newer counts. On that very branch, it is what was pushed."""
        if not (branch := default_branch_of(self.context)):
            advice = "Name the base, as in `verdict-gate compare origin/trunk`."
            raise UsageError(Problem(f"The gate can't tell which branch is the default. {advice}"))
        remote, local = (self.commit(f"refs/{place}/{branch}") for place in ("remotes/origin", "heads"))
        return self._merge_base(head, [remote] if remote and local == head else [remote, local], branch)

    def _merge_base(self, head: str, others: list[str], name: str) -> str:
        if not any(others):
            raise UsageError(Problem(f"The base {quote(name)} is not in this clone. {self._to_fetch(0)}"))
        if not (base := self._ask("merge-base", head, *filter(None, others))):
            raise UsageError(Problem(f"The head shares no commit with {quote(name)} here. {self._to_fetch(0)}"))
        return base

    def _required(self, name: str, title: str, depth: int) -> str:
        if not (commit := self.commit(name)):
            raise UsageError(Problem(f"{title}, {quote(name[:12])}, is not in this clone. {self._to_fetch(depth)}"))
        return commit

    def _to_fetch(self, depth: int) -> str:
        if self.context.env.get("GITHUB_ACTIONS") == "true":
            return f"Give the checkout `fetch-depth: {depth}`."
        if self._is_shallow:
            return "The clone is shallow. Run `git fetch --unshallow`, or give a checkout `fetch-depth: 0`."
        return "Check the name, or fetch it."

    @property
    def _is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    def _field(self, *keys: str) -> str:
        return field_of_the_event(self.context, *keys)

    def _ask(self, *arguments: str) -> str:
        return self.git.ask(self.root, *arguments)


def history_of(context: Context) -> History:
    """Raise UsageError outside a repository."""
    git, root = find_git(context), find_repo_root(context.workdir)
    if not git or not root:
        advice = (
            "Run it in a clone. In a workflow, install git before the checkout, and check out the repository first."
        )
        raise UsageError(Problem(f"To compare, the gate needs git, and a repository. {advice}"))
    return History(git.offline(), root, context)
