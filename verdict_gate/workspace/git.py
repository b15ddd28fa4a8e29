"""The few things that the gate asks of git. Nothing here writes to the user's repository."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress

from verdict_gate.core.text import last_line, quote
from verdict_gate.process.context import Context
from verdict_gate.process.invocation import Invocation, Stream
from verdict_gate.process.run import run_process
from verdict_gate.workspace.reading import read_regular_file

# git sets these for a hook. They would aim every git command in the copy at the user's repository.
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
_WITHOUT_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
_TIMEOUT_SECONDS = 3600


class GitError(Exception):
    """A git command failed. The message is a sentence that says how."""


def without_repository_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def find_git(context: Context) -> "Git | None":
    """Return the means to run git, or None if it is not installed."""
    return Git(context) if shutil.which("git", path=context.env.get("PATH")) else None


class Git:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._user_env = without_repository_variables(context.env)
        # The user's hooks, signing and filters must not act on the copy.
        self._isolated_env = self._user_env | _WITHOUT_USER_CONFIG

    def head(self) -> str:
        """Return the commit that the working directory has checked out. The result is empty if there is none."""
        with suppress(GitError):
            answer = self._run(self._context.workdir, "rev-parse", "--verify", "-q", "HEAD", env=self._context.env)
            return answer.decode().strip()
        return ""

    def list_files(self, folder: str) -> list[str]:
        """List the tracked and the unignored paths. A submodule or a nested repository is one entry."""
        git_dir = os.path.join(folder, ".git")
        if not os.path.exists(git_dir):
            git_dir = self._empty_repository()
        repository = f"--git-dir={git_dir}", f"--work-tree={folder}"
        wanted = "--cached", "--others", "--exclude-standard"
        listing = self._run(folder, *repository, "ls-files", "-z", *wanted, env=self._user_env)
        return list(dict.fromkeys(os.fsdecode(path).rstrip("/") for path in listing.split(b"\0") if path))

    def commit_all(self, copy_root: str, repo_root: str, excluded: Iterable[str]) -> None:
        """Make the copy a repository, whose one commit holds its files byte for byte."""
        self._init(copy_root)
        os.mkdir(os.path.join(copy_root, ".git/info"))
        additions = {
            "config": _COPY_CONFIG,
            "info/attributes": "* -text -filter -ident -working-tree-encoding\n",
            "info/exclude": self._private_excludes(repo_root) + "".join(f"\n/{path}" for path in excluded),
        }
        for name, text in additions.items():
            with open(os.path.join(copy_root, ".git", name), "ab") as file:
                file.write(text.encode(errors="replace"))
        # These settings put every object in one pack, which is quicker to write and to check before each run.
        one_pack = "-c", "core.bigFileThreshold=1", "-c", "core.compression=0"
        self._run(copy_root, *one_pack, "add", "--all", "--force")
        self._run(copy_root, "commit", "-q", "--allow-empty", "--no-verify", "--no-gpg-sign", "-m", "Without the plant")

    def stage(self, copy_root: str, paths: Iterable[str]) -> None:
        self._run(copy_root, "update-index", "-q", "--refresh", "--add", "--remove", "--", *paths)

    def _init(self, folder: str) -> None:
        self._run(folder, "init", "-q", "--template=")

    def _empty_repository(self) -> str:
        """Make a repository in the scratch folder. With it, git can apply the .gitignore files of a plain folder."""
        folder = self._context.new_path("empty")
        os.mkdir(folder)
        self._init(folder)
        return os.path.join(folder, ".git")

    def _private_excludes(self, repo_root: str) -> str:
        """Read the user's .git/info/exclude. Linters obey it, so a copy without it would be checked more widely."""
        git_dir = os.path.join(repo_root, ".git")
        if not os.path.exists(git_dir):
            return ""
        answer = self._run(repo_root, f"--git-dir={git_dir}", "rev-parse", "--git-path", "info/exclude")
        path = os.path.join(repo_root, os.fsdecode(answer).strip())
        return read_regular_file(path).decode(errors="replace") if os.path.isfile(path) else ""

    def _run(self, cwd: str, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
        """Run git and return its standard output. Unless `env` is given, it does not read the user's configuration."""
        output: dict[Stream, bytearray] = {"stdout": bytearray(), "stderr": bytearray()}
        invocation = Invocation(("git", *arguments), cwd, self._isolated_env if env is None else env, _TIMEOUT_SECONDS)
        ending = run_process(invocation, lambda stream, data: output[stream].extend(data), self._context)
        if ending.code != 0:
            complaint = last_line(output["stderr"].decode(errors="replace"))
            raise GitError(ending.failure or f"git failed with {quote(complaint)}. Fix that in the repository.")
        return bytes(output["stdout"])
