"""The variables and scripts that hold paths. What led to the user's tree must lead to the copy."""

import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import cache

from verdict_gate.tools.catalog import catalog
from verdict_gate.workspace.paths import ancestors, is_link, is_within, lies_in
from verdict_gate.workspace.user_tree import UserTree, Walked

_ABSOLUTE_PATH = r"(?<![\w.~$})/-])/(?!/)[^\s\"':;,)]+"
# On Windows, pip's programs are a launcher, then a line that names the Python, and then an archive.
_LAUNCHERS_LINE = rb"#![^\n\0]+(?=[\r\n]+PK\x03\x04)"

# A shell sets these to where it is or was, and to the last program. Nothing there is meant for the checker.
_SET_BY_THE_SHELL = ("PWD", "OLDPWD", "_")


class Moves:
    def __init__(self, places: Mapping[str, str]) -> None:
        """`places` holds the new place of each folder, by its real path. The innermost folder decides."""
        self._places = sorted(places.items(), key=lambda pair: -len(pair[0]))
        self._real_path = cache(os.path.realpath)
        # A Windows path is also written with forward slashes, and with doubled backslashes.
        self._spellings = {
            old.replace(os.sep, separator): new.replace(os.sep, separator)
            for old, new in self._places
            for separator in (os.sep, "/", os.sep.replace("\\", "\\\\"))
        }
        self._in_text = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, self._spellings))})(?![\w.-])")

    def of_path(self, path: str) -> str:
        """Move an absolute path, even if it reaches the folder through a link. Its own last link is not followed."""
        head, tail, candidates = os.path.normpath(path), "", list[str]()
        while os.path.basename(head):
            candidates.append(self._real_path(head) + tail)
            head, tail = os.path.dirname(head), os.sep + os.path.basename(head) + tail
        for spelling in (*candidates[1:], *candidates[:1]):
            for old, new in self._places:
                if is_within(spelling, old):
                    return new + spelling[len(old) :]
        return path

    def of_content(self, content: bytes) -> bytes:
        """Move the paths in a script or a settings file. A compiled program would not survive that."""
        if b"\0" in content:
            return re.sub(_LAUNCHERS_LINE, lambda line: self.of_content(line[0]), content)
        text = self._in_text.sub(lambda found: self._spellings[found[0]], os.fsdecode(content))
        return os.fsencode(re.sub(_ABSOLUTE_PATH, lambda found: self.of_path(found[0]), text))


def redirected(
    name: str, value: str, user: UserTree, copy_root: str, folders_in_copy: Container[str], moves: Moves
) -> str:
    """Change a path, or a list of paths, so that it leads to the copy wherever it led to a folder of the user's."""

    def in_copy(full: str) -> str:
        if not os.path.isabs(full):
            return full
        ending = os.sep if full.endswith(("/", os.sep)) else ""
        if paths := _paths_in_tree(full, user, folders_in_copy):
            is_home = name in ("HOME", "USERPROFILE") and paths[0] == "."
            return full if is_home else os.path.normpath(os.path.join(copy_root, paths[0])) + ending
        moved = moves.of_path(full)
        return full if moved == full or any(map(user.holds, _spellings(full))) else moved + ending

    return os.pathsep.join(map(in_copy, _split(value, user)))


def is_build_variable(name: str, value: str) -> bool:
    """Whether the variable names a tool's build output or cache. The null device switches such a cache off."""
    return (name in catalog().build_folders or name in catalog().build_files) and value.lower() not in ("", os.devnull)


def build_folders(variables: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Pick the variables that name a build folder."""
    return [
        (name, value) for name, value in variables if name in catalog().build_folders and is_build_variable(name, value)
    ]


def build_path_in_tree(value: str, cwd: str, user: UserTree) -> str | None:
    """Find the place in the tree that a build variable names, if the copy has its own version of that place."""
    full = os.path.realpath(os.path.join(cwd, value))
    if value.startswith("~") or not user.holds(full) or user.stays(user.to_repo_path(full)):
        return None
    return user.to_repo_path(full)


def content_named_by(variables: Iterable[tuple[str, str]], user: UserTree, files: list[str]) -> Walked:
    """List the content that the variables name and that is not among the `files`, since git ignores it."""
    waiting = [
        path
        for name, value in variables
        if name not in _SET_BY_THE_SHELL and not is_build_variable(name, value)
        for full in _split(value, user)
        for path in _paths_in_tree(full, user)
        if not is_within(user.workdir, os.path.normpath(user.full(path)))
    ]
    content, done = Walked([], []), set[str]()
    unignored = {*files, *(folder for path in files for folder in ancestors(path))} if waiting else set()
    while waiting:
        top = _whole_installation(waiting.pop(), unignored, user)
        if lies_in(top, done) or ".git" in top.split("/") or is_within(user.workdir, os.path.normpath(user.full(top))):
            continue
        done.add(top)
        walked = user.walk(top)
        found = [path for path in walked.paths if path not in unignored and _can_be_read(user.full(path))]
        # If there is nothing yet, a tool may be about to write it, and then needs the folder around it.
        content.paths.extend(
            found if walked.paths else (path for path in ancestors(top) if os.path.isdir(user.full(path)))
        )
        content.apart.extend(walked.apart)
        waiting += _link_targets(walked.paths, user)
    return content


def _split(value: str, user: UserTree) -> list[str]:
    """Split a list of paths, such as PATH. A URL, or the tree's own path, may hold the separator too."""
    is_one_path = value.startswith(user.root) and os.pathsep not in value.removeprefix(user.root)
    return [value] if is_one_path else re.split(f"(?!://){os.pathsep}", value)


def _paths_in_tree(full: str, user: UserTree, folders_in_copy: Container[str] = ()) -> list[str]:
    """List where an absolute path leads in the tree: by its own last name, and then through any link of that name."""
    spellings = _spellings(full) if os.path.isabs(full) else ()
    if any(user.holds(spelling) and user.stays(user.to_repo_path(spelling), folders_in_copy) for spelling in spellings):
        return []
    return [user.to_repo_path(spelling) for spelling in spellings[1:] if user.holds(spelling)]


def _spellings(full: str) -> tuple[str, ...]:
    folder, name = os.path.split(full)
    with_real_folder = os.path.normpath(os.path.join(os.path.realpath(folder), name))
    return os.path.normpath(full), with_real_folder, os.path.realpath(full)


def _whole_installation(path: str, unignored: set[str], user: UserTree) -> str:
    """Widen a path to the installed folder around it, or an ignored `bin` to the folder above, which has its files."""
    if around := [folder for folder in ancestors(path) if user.is_installed(folder)]:
        return around[-1]
    for folder in (path, path.rpartition("/")[0]):
        above, _, name = folder.rpartition("/")
        if name == "bin" and above and above not in unignored:
            return above
    return path


def _can_be_read(full: str) -> bool:
    return os.access(full, os.R_OK) or os.path.islink(full)


def _link_targets(paths: list[str], user: UserTree) -> Iterator[str]:
    for full in map(user.full, paths):
        if is_link(os.lstat(full)):
            yield from _paths_in_tree(os.path.join(os.path.dirname(full), os.readlink(full)), user)
