"""The copy's repositories, which are the top of the tree and each one inside it, and the commits that they gain."""

import os
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from verdict_gate.core.spec import JobState
from verdict_gate.process.context import Context
from verdict_gate.workspace.git import Git
from verdict_gate.workspace.git_folder import add_origin, exclude, make_repository, share_objects
from verdict_gate.workspace.paths import ancestors, joined
from verdict_gate.workspace.push import Pushed, Pushes
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.user_tree import walk_all

# A check of the commits' messages should have nothing against these.
_WORK_MESSAGE = "chore: add the uncommitted work"
_PLANT_MESSAGE = "test: plant a known fault"
# These put every new object into one pack, which is far quicker to write than a file for each.
_ONE_PACK = ("-c", "core.bigFileThreshold=1", "-c", "core.compression=0")


class Repositories:
    def __init__(self, snapshot: Snapshot, first_root: str, context: Context) -> None:
        """Make the repositories in the first copy, and add them to the snapshot, from which the others get them."""
        self._git = Git(context)
        self._user, self._listings = snapshot.contents.user, snapshot.contents.repositories
        self._unwatched: set[str] = set()
        self._pushes: dict[str, Pushes] = {}
        self.unplanted = Pushed()  # What a copy has with no fault.
        apart = self._by_repository([*self._user.linked, *snapshot.contents.packages, *snapshot.contents.environments])
        for folder in reversed(self._listings):  # A submodule's commit is part of the one around it.
            in_copy = os.path.join(first_root, folder)
            make_repository(self._git, self._user.full(folder), in_copy)
            exclude(in_copy, apart[folder])
            self._overlook_differences(folder, in_copy, snapshot)
            if not folder:
                add_origin(self._git, in_copy)
            self._pushes[folder] = Pushes(self._git, in_copy, {} if folder else context.env)
            if pushed := self._commit_uncommitted_work(folder, in_copy):
                share_objects(in_copy, context.new_path("objects"))
                self.unplanted = self.unplanted if folder else pushed
        for folder in self._listings:
            snapshot.add(first_root, walk_all(first_root, joined(folder, ".git")))
        is_repository = bool(self._listings) and os.path.exists(self._user.full(".git"))
        self.are_refused = is_repository and self._git.refuses(self._user.root)

    def match_owner(self, root: str) -> None:
        """If git refuses the user's checkout for its owner, try to give the copy that owner too. Only root may."""
        if self.are_refused and hasattr(os, "chown"):
            for folder in self._listings:
                with suppress(OSError):
                    owners = {os.stat(self._user.full(joined(folder, name))).st_uid for name in ("", ".git")}
                    os.chown(os.path.join(root, folder), max(owners - {os.stat(root).st_uid}, default=-1), -1)

    def accept_only_the_copy(self, root: str) -> bool:
        """Whether git works in the copy at `root`, although it does not in the user's checkout."""
        return self.are_refused and not self._git.refuses(root)

    def record_plant(self, root: str, paths: Iterable[str], *, commits: bool) -> Pushed:
        """Stage the planted paths, each in its own repository, and commit them if asked."""
        changed, at_the_top = self._by_repository(paths), self.unplanted
        for folder in reversed(self._listings):
            if not changed[folder]:
                continue
            in_copy = os.path.join(root, folder)
            unwatched = (path for path in changed[folder] if joined(folder, path) in self._unwatched)
            self._git.update_index(in_copy, ["--force-remove"], unwatched)
            self._git.update_index(in_copy, ["--add", "--remove", "--replace"], changed[folder])
            pushed = self._pushes[folder].commit(in_copy, _PLANT_MESSAGE) if commits else None
            if pushed and not folder:
                at_the_top = pushed
            elif pushed:
                for around, (submodule,) in self._by_repository([folder]).items():
                    if submodule in self._listings[around].submodules:
                        changed[around].append(submodule)
        return at_the_top

    def hand_over(self, root: str, pushed: Pushed, job: JobState) -> Pushed:
        """Leave the repository as the step finds it in its job. Return what the step can then see of the push."""
        if job.moves_the_remote:
            pushed.move_the_remote(root)
        if job.depth and self._listings:
            self._pushes[""].cut(root, job.depth)
        return pushed._replace(refs=pushed.refs if job.moves_the_remote else {}, depth=job.depth or pushed.depth)

    def _by_repository(self, paths: Iterable[str]) -> defaultdict[str, list[str]]:
        """Sort paths by the innermost repository that they lie in, and spell them from there."""
        sorted_paths = defaultdict(list)
        for path in paths:
            folder = next((folder for folder in ancestors(path) if folder in self._listings), "")
            sorted_paths[folder].append(path.removeprefix(f"{folder}/"))
        return sorted_paths

    def _overlook_differences(self, folder: str, in_copy: str, snapshot: Snapshot) -> None:
        """Keep git from taking it for a change that the copy lacks a tracked file, or has altered a link."""

        def differs(path: str) -> bool:
            is_absent = path not in snapshot.tree.entries and path not in snapshot.tree.folders
            return path in snapshot.redirected_links or (is_absent and os.path.lexists(self._user.full(path)))

        listing = self._listings[folder]
        differing = [path for path in listing.tracked if differs(joined(folder, path))]
        self._git.update_index(in_copy, ["--skip-worktree"], differing)
        self._unwatched.update(joined(folder, path) for path in (*differing, *listing.unwatched))

    def _commit_uncommitted_work(self, folder: str, in_copy: str) -> Pushed | None:
        # A repository that merely lies in this one stays untracked, as git could only add it as a broken submodule.
        others = (f":(exclude,literal){path}" for path in self._listings[folder].untracked_repositories)
        self._git.run(in_copy, *_ONE_PACK, "-c", "core.safecrlf=false", "add", "--all", "--", *others)
        return self._pushes[folder].commit(in_copy, _WORK_MESSAGE)
