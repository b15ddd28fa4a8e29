"""The copies of one gate run. Each worker that needs one gets its own."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from verdict_gate.core.spec import JobState, WorkspaceSettings
from verdict_gate.process.context import Context
from verdict_gate.workspace.changes import Changes
from verdict_gate.workspace.contents import choose_contents
from verdict_gate.workspace.copy import Absent, Copy, Kept, PlantDates
from verdict_gate.workspace.errors import copy_errors_as_not_planted
from verdict_gate.workspace.git_folder import make_git_refuse
from verdict_gate.workspace.history import Repositories
from verdict_gate.workspace.paths import github_workspace
from verdict_gate.workspace.push import Pushed
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.surroundings import Surroundings


class CopyPool:
    def __init__(
        self, settings: WorkspaceSettings, variables: Sequence[tuple[str, str]], context: Context, *, leftovers: bool
    ) -> None:
        """Take the snapshot, and add the repositories to it. Raise NotPlanted if the tree can't be copied.

        `variables` are all those that a command in a copy will get. With `leftovers`, the snapshot has what the job's
        steps left in the tree too.
        """
        self._context = context
        self._variables = variables
        self._dates = PlantDates()
        with copy_errors_as_not_planted():
            self.snapshot = Snapshot(choose_contents(settings, variables, context), context)
            first = self._new_copy()
            first.write_snapshot()
            self._repositories = Repositories(self.snapshot, first.root, context)
            self._repositories.match_owner(first.root)
            self._git_accepts_only_the_copy = self._repositories.accept_only_the_copy(first.root)
            # This comes after the commit, so that the copy does not track what the user's repository ignores.
            self.snapshot.add_ignored()
            if leftovers:
                self.snapshot.add_leftovers()
            self._surroundings = Surroundings(self.snapshot.contents, variables, first.root, context)
            first.surround(self._surroundings, variables)
        self._idle = [first]

    @contextmanager
    def lend(self) -> Iterator[Copy]:
        """Lend a copy for one control. It must be prepared before each run."""
        try:
            copy = self._idle.pop()
        except IndexError:
            with copy_errors_as_not_planted():
                copy = self._new_copy()
                copy.surround(self._surroundings, self._variables)
        try:
            yield copy
        finally:
            self._idle.append(copy)

    def prepare_baseline(self, copy: Copy, kept_folders: list[str], absent: Absent, job: JobState) -> Pushed:
        with copy_errors_as_not_planted():
            copy.restore_with_earlier_builds(kept_folders, absent)
            return self._handed_over(copy, self._repositories.unplanted, job)

    def keep(self, copy: Copy, kept_folders: list[str], absent: Absent) -> Kept:
        """Store the folders as the baseline left them."""
        with copy_errors_as_not_planted():
            return copy.keep(kept_folders, absent)

    def left_over_in(self, output: str, copy: Copy) -> set[str]:
        """List the paths of the temporary folder of which a failed run says that they exist already."""
        lines = (line for line in output.splitlines() if "exists" in line.lower())
        words = (word for line in lines for word in re.split(r"[\s:'\"`\u2018\u2019]+", line))
        paths = {posixpath.normpath(word.removeprefix(f"{copy.around.temp}/")) for word in words}
        temp = self._surroundings.temp.tree
        return {path for path in paths if path in temp.entries or path in temp.folders}

    def prepare_plant(
        self, copy: Copy, kept: Kept | None, absent: Absent, changes: Changes, job: JobState, *, commits: bool
    ) -> Pushed:
        with copy_errors_as_not_planted():
            copy.restore(kept, absent)
            copy.apply(changes, self._dates, kept.newest_ns if kept else 0)
            pushed = self._repositories.record_plant(copy.root, changes.after, commits=commits)
            return self._handed_over(copy, pushed, job)

    def _handed_over(self, copy: Copy, pushed: Pushed, job: JobState) -> Pushed:
        """Where git refuses the checkout for its owner, a check that asks git for its files gets none."""
        pushed = self._repositories.hand_over(copy.root, pushed, job)
        self._repositories.match_owner(copy.root)
        if self._git_accepts_only_the_copy:
            make_git_refuse(copy.root)
        return pushed

    def _new_copy(self) -> Copy:
        workspace = github_workspace(self.snapshot.contents.user.root, self._context.env)
        return Copy(self.snapshot, workspace, self._context)
