"""Giving a folder of the copy a repository of its own, which has the history of the user's.

The objects are borrowed: git reads those of an "alternate" store, but adds to and prunes only its own. The refs, the
index and a few settings are copied. Nothing else comes along, so the copy has no remote, credential or hook.
"""

import glob
import os
import re
import shutil

from verdict_gate.workspace.git import Git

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
