"""The few things that the copy asks of git. Nothing here writes to the user's repository."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from threading import Event

from verdict_gate.core.text import last_line, quote
from verdict_gate.execution import process
from verdict_gate.execution.files import read_regular
from verdict_gate.execution.launch import Launch, Stream

# Set inside a git hook, these would aim every git command in the copy at the user's repository.
_REPOSITORY_VARIABLES = (
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
    "GIT_CONFIG",
    "GIT_GRAFT_FILE",
    "GIT_SHALLOW_FILE",
)
# One index serves every copy, so it may not depend on inodes. Nothing may keep running in the background.
_COPY_CONFIG = """\
[core]
    checkStat = minimal
    trustctime = false
    fsmonitor = false
[gc]
    auto = 0
[maintenance]
    auto = false
[user]
    name = verdict-gate
    email = verdict-gate@example.invalid
"""
_TIMEOUT_SECONDS = 3600


class GitError(Exception):
    pass


def is_installed() -> bool:
    return shutil.which("git") is not None


def detached(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def head(folder: str) -> str:
    """The commit that is checked out, if there is one."""
    if not is_installed():
        return ""
    answer = subprocess.run(["git", "rev-parse", "--verify", "-q", "HEAD"], cwd=folder, capture_output=True, text=True)
    return answer.stdout.strip()


class Git:
    def __init__(self, stop: Event) -> None:
        self._stop = stop

    def files(self, top: str, git_dir: str) -> list[str]:
        """Tracked and unignored paths. A submodule or a nested repository is one entry."""
        where = f"--git-dir={git_dir}", f"--work-tree={top}"
        listing = self._run(top, *where, "ls-files", "-z", "--cached", "--others", "--exclude-standard", isolated=False)
        return list(dict.fromkeys(os.fsdecode(path).rstrip("/") for path in listing.split(b"\0") if path))

    def init(self, folder: str) -> None:
        self._run(folder, "init", "-q", "--template=")

    def commit_all(self, top: str, original: str, excluded: Iterable[str]) -> None:
        """Make `top` a repository whose one commit holds its files byte for byte."""
        self.init(top)
        os.mkdir(os.path.join(top, ".git/info"))
        additions = {
            "config": _COPY_CONFIG,
            "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
            "info/exclude": self._private_excludes(original) + "".join(f"\n/{path}" for path in excluded),
        }
        for name, text in additions.items():
            with open(os.path.join(top, ".git", name), "a", encoding="utf-8", errors="replace", newline="\n") as file:
                file.write(text)
        # One pack rather than a file an object: quicker to write, and to look over before every run.
        self._run(top, "-c", "core.bigFileThreshold=1", "-c", "core.compression=0", "add", "--all", "--force")
        self._run(top, "commit", "-q", "--allow-empty", "--no-verify", "--no-gpg-sign", "-m", "Without the plant")

    def stage(self, top: str, paths: Iterable[str]) -> None:
        self._run(top, "update-index", "-q", "--refresh", "--add", "--remove", "--", *paths)

    def _private_excludes(self, top: str) -> str:
        """Linters obey these as they do .gitignore, so without them the copy would be checked more widely."""
        if not os.path.exists(git_dir := os.path.join(top, ".git")):
            return ""
        answer = self._run(top, f"--git-dir={git_dir}", "rev-parse", "--git-path", "info/exclude")
        path = os.path.join(top, os.fsdecode(answer).strip())
        return read_regular(path).decode(errors="replace") if os.path.isfile(path) else ""

    def _run(self, cwd: str, *arguments: str, isolated: bool = True) -> bytes:
        env = detached(os.environ)
        if isolated:  # from the user's hooks, signing and filters
            env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        output: dict[Stream, bytearray] = {"stdout": bytearray(), "stderr": bytearray()}
        launch = Launch(("git", *arguments), cwd, env, _TIMEOUT_SECONDS)
        ending = process.run(launch, lambda stream, data: output[stream].extend(data), self._stop)
        if ending.code != 0:
            raise GitError(ending.trouble or f"git said {quote(last_line(output['stderr'].decode(errors='replace')))}")
        return bytes(output["stdout"])
