"""Finding the ignored files that a command's output names, and that the copy lacks."""

import glob
import os
import re
from collections.abc import Set
from itertools import chain

from verdict_gate.process.context import Context
from verdict_gate.workspace.git import Git
from verdict_gate.workspace.paths import ancestors, is_within, joined, lies_in, relative_path
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.user_tree import is_a_cache

_NAME = r"[\w@+-]"
_QUOTES = "'\"`\u2018\u2019"


def missing_paths(output: str, snapshot: Snapshot, context: Context, left_out: Set[str]) -> list[str]:
    """List those paths, spelt from the working directory. `output` must already speak of the user's tree.

    `left_out` holds the job's leftovers that the run did not have.
    """
    user, git = snapshot.contents.user, Git(context)
    ignored = {
        joined(folder, path)
        for folder in snapshot.contents.repositories
        for path in git.list_ignored(user.full(folder))
    }
    text = output.replace("\\", "/")
    environments = snapshot.contents.environments
    present = {*snapshot.tree.entries, *snapshot.tree.folders, *chain(*map(ancestors, environments))}
    # A folder among the leftovers that has nothing in it may have been too large.
    empty = (snapshot.leftovers & snapshot.tree.folders.keys()).difference(*map(ancestors, snapshot.leftovers))
    present -= {*left_out, *empty}
    absent = {path for path in ignored - present if not lies_in(path, environments) and not user.lies_in_conda(path)}
    return [
        relative_path(user.full(path), user.workdir)
        for path in sorted(absent)
        if not lies_in(path.rpartition("/")[0], absent)
        and is_within(os.path.normpath(user.full(path)), user.workdir)
        and _is_named(user.full(path).replace("\\", "/"), text)
        and not is_a_cache(user.full(path))
    ]


def _is_named(full: str, text: str) -> bool:
    """Whether `text` names the file or folder: as a path, or between quotes as a module."""
    *folders, name = full.split("/")
    module = name.partition(".")[0] or name
    if module not in text:
        return False
    as_path = rf"(?<![\w@+./-])((?:/|(?:\.|{_NAME})+/)*){re.escape(name)}(?!\.?{_NAME})(/(?:\.?{_NAME}|/)*)?"
    for found in re.finditer(as_path, text):
        before, inside = found[1], (found[2] or "").strip("/")
        # An ordinary word, such as "build", counts only where it is set off as a name.
        is_a_name = before or found[2] or "." in name or _is_set_off(found)
        if is_a_name and _ends_with(folders, before.split("/")) and _exists_as_file_or_module(joined(full, inside)):
            return True
    as_module = rf"[{_QUOTES}]((?:[./]|{_NAME}+[./])*){re.escape(module)}(?:\.\w+)*[{_QUOTES}]"
    return any(_ends_with(folders, re.split("[./]", found[1])) for found in re.finditer(as_module, text))


def _is_set_off(word: re.Match[str]) -> bool:
    """Whether the word ends at a quote, or stands between colons, as in "cd: build: No such file"."""
    before, after = word.string[max(0, word.start() - 2) : word.start()], word.string[word.end() : word.end() + 1]
    return after in tuple(_QUOTES) or (before, after) == (": ", ":")


def _exists_as_file_or_module(full: str) -> bool:
    return os.path.lexists(full) or bool(glob.glob(f"{glob.escape(full)}.*"))


def _ends_with(folders: list[str], named: list[str]) -> bool:
    named = [name for name in named if name not in ("", ".", "..")]
    return folders[len(folders) - len(named) :] == named
