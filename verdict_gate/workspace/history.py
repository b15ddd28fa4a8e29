"""The copy's repositories, which are the top of the tree and each one inside it, and the commits that they gain."""

import glob
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress

from verdict_gate.process.context import Context
from verdict_gate.workspace.git import Git
from verdict_gate.workspace.paths import ancestors, joined
from verdict_gate.workspace.snapshot import Snapshot
from verdict_gate.workspace.user_tree import walk_all

# A check of the commits' messages should have nothing against these.
_WORK_MESSAGE = "chore: add the uncommitted work"
_PLANT_MESSAGE = "test: plant a known fault"
_IDENTITY = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "verdict-gate"), ("EMAIL", "verdict-gate@example.invalid"))
}
# These put every new object into one pack, which is far quicker to write than a file for each.
_ONE_PACK = ("-c", "core.bigFileThreshold=1", "-c", "core.compression=0")

# These settings decide which files count as changed or ignored, and what git prints about them.
_CARRIED_SETTINGS = (
    r"core\.(?:autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode|excludesfile|attributesfile|whitespace"
    r"|abbrev|quotepath)|diff\.(?!external)\w+|status\.\w+|filter\.lfs\.\w+|submodule\.(?:.+\.)?(?:active|ignore)"
)
_CARRIED_FILES = ("index", "shallow", "info/exclude", "info/attributes", "info/grafts")
_OWN_SETTINGS = {
    # The user's index serves every copy, so it may not depend on inodes or on the folder's path.
    "core.checkStat": "minimal",
    "core.trustctime": "false",
    "core.untrackedCache": "false",
    "core.splitIndex": "false",
    # Nothing may keep running in the background.
    "core.fsmonitor": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
    # The copy's paths are longer than the user's.
    "core.longpaths": "true",
    # A checker can commit and tag without the user's identity or key.
    "user.name": "verdict-gate",
    "user.email": "verdict-gate@example.invalid",
    "commit.gpgSign": "false",
    "tag.gpgSign": "false",
}


class Repositories:
    def __init__(self, snapshot: Snapshot, first_root: str, context: Context) -> None:
        """Make the repositories in the first copy, and add them to the snapshot, from which the others get them."""
        self._git = Git(context)
        self._user, self._listings = snapshot.contents.user, snapshot.contents.repositories
        self._unwatched: set[str] = set()
        apart = self._by_repository([*self._user.linked, *snapshot.contents.packages, *snapshot.contents.environments])
        for folder in reversed(self._listings):  # A submodule's commit is part of the one around it.
            in_copy = os.path.join(first_root, folder)
            make_repository(self._git, self._user.full(folder), in_copy)
            exclude(in_copy, apart[folder])
            self._overlook_differences(folder, in_copy, snapshot)
            if self._commit_uncommitted_work(folder, in_copy):
                share_objects(in_copy, context.new_path("objects"))
        for folder in self._listings:
            snapshot.add(first_root, walk_all(first_root, joined(folder, ".git")))
        is_repository = bool(self._listings) and os.path.exists(self._user.full(".git"))
        self.are_refused = is_repository and self._git.refuses(self._user.root)
        is_shallow = os.path.exists(os.path.join(first_root, ".git/shallow"))
        self.has_depth_one = is_shallow and not self._git.ask(self._user.root, "rev-parse", "-q", "--verify", "HEAD^")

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

    def record_plant(self, root: str, paths: Iterable[str], *, commits: bool) -> None:
        """Stage the planted paths, each in its own repository, and commit them if asked."""
        changed = self._by_repository(paths)
        for folder in reversed(self._listings):
            if not changed[folder]:
                continue
            in_copy = os.path.join(root, folder)
            unwatched = (path for path in changed[folder] if joined(folder, path) in self._unwatched)
            self._git.update_index(in_copy, ["--force-remove"], unwatched)
            self._git.update_index(in_copy, ["--add", "--remove", "--replace"], changed[folder])
            if commits and self._commit(in_copy, _PLANT_MESSAGE) and folder:
                for around, (submodule,) in self._by_repository([folder]).items():
                    if submodule in self._listings[around].submodules:
                        changed[around].append(submodule)

    def cut_history(self, root: str) -> None:
        """Leave the copy with one commit, as a checkout of depth 1 has whatever was pushed."""
        mark_as_shallow(root, self._git.run(root, "rev-parse", "--verify", "HEAD").strip())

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

    def _commit_uncommitted_work(self, folder: str, in_copy: str) -> bool:
        # A repository that merely lies in this one stays untracked, as git could only add it as a broken submodule.
        others = (f":(exclude,literal){path}" for path in self._listings[folder].untracked_repositories)
        self._git.run(in_copy, *_ONE_PACK, "-c", "core.safecrlf=false", "add", "--all", "--", *others)
        return self._commit(in_copy, _WORK_MESSAGE)

    def _commit(self, in_copy: str, message: str) -> bool:
        """Commit what is staged, unless that is nothing new. Return whether there is a new commit."""
        tree = self._git.run(in_copy, "write-tree", "--missing-ok").strip()
        old_tree = self._git.ask(in_copy, "rev-parse", "-q", "--verify", "HEAD^{tree}")
        if tree == old_tree:
            return False
        parent = ("-p", "HEAD") if old_tree else ()
        commit = self._git.run(in_copy, "commit-tree", "--no-gpg-sign", *parent, "-m", message, tree, env=_IDENTITY)
        self._git.run(in_copy, "update-ref", "HEAD", commit.strip(), env=_IDENTITY)
        return True


def make_repository(git: Git, original: str, folder: str) -> None:
    """Make `folder` a repository. If the folder `original` is one, the new one starts in the same state."""
    has_history = os.path.exists(os.path.join(original, ".git"))
    user_settings = _read_settings(git, original) if has_history else {}
    git.init(folder, user_settings.get("extensions.objectformat", "sha1"))
    settings = {name: value for name, value in user_settings.items() if re.fullmatch(_CARRIED_SETTINGS, name)}
    for name in user_settings:
        if submodule := re.fullmatch(r"(submodule\..+)\.url", name):  # The URL stays behind, but it made this active.
            settings.setdefault(f"{submodule[1]}.active", "true")
    if has_history:
        _borrow_objects_and_files(git, original, folder)
        settings |= _copy_refs(git, original, folder)
    _write(folder, "config", "".join(_setting(*pair) for pair in (settings | _OWN_SETTINGS).items()), "ab")


def exclude(folder: str, paths: list[str]) -> None:
    """Make the repository at `folder` ignore these paths. A pattern for a folder would not match a link to one."""
    patterns = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths)
    _write(folder, "info/exclude", "".join(f"\n/{pattern}\n" for pattern in patterns), "ab")


def mark_as_shallow(folder: str, commit: str) -> None:
    """Make git overlook the commit's parents."""
    _write(folder, "shallow", f"{commit}\n", "ab")


def share_objects(folder: str, store: str) -> None:
    """Move the repository's own objects to the new folder `store`, so that all copies borrow them from there."""
    os.rename(os.path.join(folder, ".git/objects"), store)
    _borrow(folder, store)


def _read_settings(git: Git, original: str) -> dict[str, str]:
    pairs = (item.partition("\n") for item in git.run(original, "config", "--list", "-z").split("\0")[:-1])
    return {name: value if has_value else "true" for name, has_value, value in pairs}


def _borrow_objects_and_files(git: Git, original: str, folder: str) -> None:
    # In a submodule or a linked worktree, only git knows where these lie.
    questions = (word for name in ("objects", "FETCH_HEAD", *_CARRIED_FILES) for word in ("--git-path", name))
    answers = git.run(original, "rev-parse", *questions).split("\n")[:-1]
    objects, fetched, *files = (os.path.join(original, answer) for answer in answers)
    _borrow(folder, os.path.realpath(objects))
    if os.path.isfile(fetched):
        _copy_fetched_commits(fetched, folder)
    sources = dict(zip(_CARRIED_FILES, files, strict=True))
    beside_index = os.path.dirname(sources["index"])
    sources |= {name: os.path.join(beside_index, name) for name in glob.glob("sharedindex.*", root_dir=beside_index)}
    os.makedirs(os.path.join(folder, ".git/info"), exist_ok=True)
    for name, source in sources.items():
        if os.path.isfile(source):
            # The index keeps its date, by which git knows the files that may have changed within the same second.
            os.chmod(shutil.copy2(source, os.path.join(folder, ".git", name)), 0o644)


def _copy_fetched_commits(source: str, folder: str) -> None:
    """Copy FETCH_HEAD without the end of each line, which holds the remote's URL."""
    with open(source, encoding="ascii", errors="replace") as file:
        beginnings = re.findall(r"(?m)^[0-9a-f]+\t[a-z-]*\t", file.read())
    _write(folder, "FETCH_HEAD", "".join(f"{beginning}\n" for beginning in beginnings))


def _borrow(folder: str, store: str) -> None:
    # Other libraries for git do not read quotes here, so only a path that needs them gets them.
    _write(folder, "objects/info/alternates", (_quoted(store) if "\n" in store else store) + "\n")
    os.makedirs(os.path.join(folder, ".git/objects/pack"), exist_ok=True)


def _copy_refs(git: Git, original: str, folder: str) -> dict[str, str]:
    """Copy HEAD and every ref but the stash. Return the settings that give each branch its upstream."""
    packed: list[str] = []
    settings: dict[str, str] = {}
    listing = git.run(original, "for-each-ref", "--format=%(objectname) %(refname) %(symref) %(upstream)")
    for commit, name, target, upstream in (line.split(" ") for line in listing.split("\n")[:-1]):
        if target:
            _write(folder, name, f"ref: {target}\n")
        elif name != "refs/stash":
            packed.append(f"{commit} {name}\n")
        if upstream:  # The remote "." is the copy itself.
            branch = f"branch.{name.removeprefix('refs/heads/')}"
            settings |= {f"{branch}.remote": ".", f"{branch}.merge": upstream}
    _write(folder, "packed-refs", "".join(packed))
    branch = git.ask(original, "symbolic-ref", "-q", "HEAD")
    _write(folder, "HEAD", f"ref: {branch}\n" if branch else git.run(original, "rev-parse", "--verify", "HEAD"))
    return settings


def _setting(name: str, value: str) -> str:
    """Write one setting as a section of a git configuration file."""
    section, _, rest = name.partition(".")
    subsection, _, key = rest.rpartition(".")
    return f"[{section}{' ' + _quoted(subsection) if subsection else ''}]\n\t{key} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    """Quote text for one of git's own files."""
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text).replace("\n", "\\n") + '"'


def _write(folder: str, name: str, text: str, mode: str = "wb") -> None:
    path = os.path.join(folder, ".git", name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    with open(path, mode) as file:
        file.write(os.fsencode(text))
