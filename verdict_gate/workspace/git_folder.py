"""Making a `.git` folder that borrows another repository's objects, and starts in the same state.

So its cost does not grow with the history. A clone would bring a remote, and a linked worktree would write to the
user's repository. When git is asked to store an object that it can borrow, it renews that file's date, which is the
only trace that a run leaves there.
"""

import glob
import os
import re
import shutil

from verdict_gate.workspace.git import Git

# The copy's remote is a bare repository with this name, inside `.git`. So a reset of the copy resets it too.
_ORIGIN = "origin.git"
_REMOTE_BRANCHES, _PULL_REQUESTS = "refs/remotes/origin/", "refs/remotes/pull/"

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
    _write(folder, "config", _settings(settings | _OWN_SETTINGS), "ab")


def exclude(folder: str, paths: list[str]) -> None:
    """Make the repository at `folder` ignore these paths. A pattern for a folder would not match a link to one."""
    patterns = (re.sub(r"[\\*?\[ ]", r"\\\g<0>", path).replace("\n", "?") for path in paths)
    _write(folder, "info/exclude", "".join(f"\n/{pattern}\n" for pattern in patterns), "ab")


def add_origin(git: Git, folder: str) -> None:
    """Give the repository a remote that serves what it has fetched, and those of its own branches that are new."""
    listing = git.run(folder, "for-each-ref", "--format=%(objectname) %(refname) %(symref)").split("\n")[:-1]
    refs = [line.split(" ") for line in listing]
    # A remote-tracking ref is listed after the branch of the same name, and so it wins.
    served = {_at_the_origin(name): commit for commit, name, target in refs if not target}
    default = next((target for _, name, target in refs if name == f"{_REMOTE_BRANCHES}HEAD"), "refs/heads/main")
    with open(os.path.join(folder, ".git/config"), encoding="utf-8", errors="surrogateescape") as file:
        formats = re.findall(r"(?m)^\t(repositoryformatversion|objectformat) = (\w+)", file.read())
    own = {f"{'extensions' if key == 'objectformat' else 'core'}.{key}": value for key, value in formats}
    own |= {"core.bare": "true", "uploadpack.allowAnySHA1InWant": "true"}
    _write(folder, f"{_ORIGIN}/config", _settings(own))
    _write(folder, f"{_ORIGIN}/HEAD", f"ref: {_at_the_origin(default)}\n")
    _write(folder, f"{_ORIGIN}/packed-refs", "".join(f"{commit} {name}\n" for name, commit in served.items()))
    _write(folder, f"{_ORIGIN}/objects/info/alternates", "../../objects\n")
    os.mkdir(os.path.join(folder, ".git", _ORIGIN, "refs"))
    if os.path.exists(shallow := os.path.join(folder, ".git/shallow")):
        shutil.copy(shallow, os.path.join(folder, ".git", _ORIGIN))
    remote = {"remote.origin.url": f".git/{_ORIGIN}", "remote.origin.fetch": f"+refs/heads/*:{_REMOTE_BRANCHES}*"}
    _write(folder, "config", _settings(remote), "ab")


def tracking_ref(name: str) -> str:
    """Say under which name `actions/checkout` keeps a branch or a pull request of the remote."""
    return name.replace("refs/heads/", _REMOTE_BRANCHES, 1).replace("refs/pull/", _PULL_REQUESTS, 1)


def move_at_the_origin(folder: str, tracking: str, commit: str) -> None:
    """Let the remote's ref name another commit, and with it the repository's own record of that."""
    for name in (tracking, f"{_ORIGIN}/{_at_the_origin(tracking)}"):
        _write(folder, name, f"{commit}\n")


def mark_as_shallow(folder: str, commits: list[str]) -> None:
    """Make git overlook the parents of these commits."""
    _write(folder, "shallow", "".join(f"{commit}\n" for commit in commits), "ab")


def make_git_refuse(folder: str) -> None:
    """git works in no repository that needs an extension which it does not know, and it prints that name."""
    needed = {"core.repositoryformatversion": "1", "extensions.your-checkout-is-no-safe-directory": "true"}
    _write(folder, "config", _settings(needed), "ab")


def share_objects(folder: str, store: str) -> None:
    """Move the repository's own objects to the new folder `store`, so that all copies borrow them from there."""
    os.rename(os.path.join(folder, ".git/objects"), store)
    _borrow(folder, store)


def _at_the_origin(name: str) -> str:
    return name.replace(_REMOTE_BRANCHES, "refs/heads/", 1).replace(_PULL_REQUESTS, "refs/pull/", 1)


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


def _settings(values: dict[str, str]) -> str:
    return "".join(_setting(name, value) for name, value in values.items())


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
