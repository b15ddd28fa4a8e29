"""Committing in the copy so that it looks as CI's checkout would if that commit had been pushed."""

import os
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import NamedTuple

from verdict_gate.workspace.git import Git
from verdict_gate.workspace.git_folder import mark_as_shallow, move_at_the_origin, tracking_ref

_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "verdict-gate"), ("EMAIL", "verdict-gate@example.invalid"))
}
# On any other event, such as a schedule, nothing says to which branch a change would be pushed.
_PUSHING_EVENTS = ("push", "pull_request", "merge_group")


class Pushed(NamedTuple):
    """How the copy's commits differ from the checkout's."""

    commits: Mapping[str, str] = {}  # By the id of one that the job was started for, the id of its replacement.
    refs: Mapping[str, str] = {}  # By its name, the new commit of each remote-tracking ref that the push would move.
    depth: int = 0  # How many commits deep the checkout is, if it is shallow.

    def in_text(self, text: str) -> str:
        for old, new in self.commits.items():
            text = text.replace(old, new)
        return text

    def move_the_remote(self, root: str) -> None:
        for name, commit in self.refs.items():
            move_at_the_origin(root, name, commit)


class Pushes:
    def __init__(self, git: Git, root: str, env: Mapping[str, str]) -> None:
        """`root` is a repository of the copy that has no commit of the gate's yet. `env` is the job's."""
        self._git = git
        head, *parents = git.ask(root, "rev-list", "--parents", "-1", "HEAD").split(" ")
        event = env.get("GITHUB_EVENT_NAME", "")
        self._is_a_merge = len(parents) > 1
        self._is_of_a_pull_request = self._is_a_merge and event == "pull_request" and env.get("GITHUB_SHA") == head
        self._originals = [head, parents[1]] if self._is_of_a_pull_request else [head] if head else []
        self._depth = self._depth_of(root) if head else 0
        named = (env.get("GITHUB_REF", ""), f"refs/heads/{env.get('GITHUB_HEAD_REF', '')}")
        names = map(tracking_ref, named) if event in _PUSHING_EVENTS else ()
        self._refs = {
            name: commit
            for name in names
            if name.startswith("refs/remotes/")
            and (commit := git.ask(root, "rev-parse", "-q", "--verify", name)) in self._originals
        }

    def commit(self, root: str, message: str) -> Pushed | None:
        """Commit what is staged, unless that is nothing new. A merge is followed by a merge, as it is in CI."""
        tree = self._git.run(root, "write-tree", "--missing-ok").strip()
        old_tree = self._git.ask(root, "rev-parse", "-q", "--verify", "HEAD^{tree}")
        if tree == old_tree:
            return None

        def made(tree: str, *parents: str) -> str:
            words = ("commit-tree", "--no-gpg-sign", *(f"-p{parent}" for parent in parents), "-m", message, tree)
            return self._git.run(root, *words, env=_IDENTITY).strip()

        if self._is_of_a_pull_request:  # Its branch gains the commit, and GitHub merges that into the same base.
            tip = made(self._with_the_change(root, "HEAD^2", tree), "HEAD^2")
            new = [made(tree, "HEAD^1", tip), tip]
        elif self._is_a_merge:
            new = [made(tree, "HEAD", made(tree, "HEAD"))]
        else:
            new = [made(tree, "HEAD") if old_tree else made(tree)]
        self._git.run(root, "update-ref", "HEAD", new[0], env=_IDENTITY)
        self.cut(root, self._depth)
        commits = dict(zip(self._originals, new, strict=False))
        return Pushed(commits, {name: commits[old] for name, old in self._refs.items()}, self._depth)

    def cut(self, root: str, depth: int) -> None:
        """Make the history no deeper than this. With 0 it stays as it is."""
        if depth and (last := next(islice(self._generations(root), depth - 1, None), None)):
            mark_as_shallow(root, last)

    def _with_the_change(self, root: str, commit: str, tree: str) -> str:
        """Make the tree that `commit` would have with what `tree` changes of HEAD's."""
        fields = self._git.run(root, "diff-tree", "-r", "-z", "--no-renames", "HEAD", tree).split("\0")
        changes = zip(map(str.split, fields[::2]), fields[1::2], strict=False)
        return self._git.tree_with(root, commit, (f"{mode} {blob}\t{path}" for (_, mode, _, blob, _), path in changes))

    def _depth_of(self, root: str) -> int:
        """Count the generations down to the first that a shallow fetch has cut off. If there is none, it is 0."""
        if not os.path.exists(shallow := os.path.join(root, ".git/shallow")):
            return 0
        with open(shallow, encoding="ascii") as file:
            cut = set(file.read().split())
        return next((depth for depth, own in enumerate(self._generations(root), 1) if cut.intersection(own)), 0)

    def _generations(self, root: str) -> Iterator[list[str]]:
        """Yield HEAD, then its parents, then theirs. A commit is in the first generation that reaches it."""
        lines = [line.split(" ") for line in self._git.run(root, "rev-list", "--parents", "HEAD").splitlines()]
        parents, generation = {commit: own for commit, *own in lines}, lines[0][:1]
        while generation:
            yield generation
            above = [parent for commit in generation for parent in parents.pop(commit)]
            generation = [commit for commit in dict.fromkeys(above) if commit in parents]
