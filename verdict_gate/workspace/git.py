"""Running git, and asking it which files a tree has. Nothing here writes to the user's repository."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.core.text import last_line, quote
from verdict_gate.process.context import Context, Invocation, Stream
from verdict_gate.process.run import run_process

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
# The gate's own git commands obey the user's ignore files and filters, but they start no hook and no daemon.
_OWN_SETTINGS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")
# In a partial clone, git would otherwise download what is missing, and store it.
_OFFLINE = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": ""}
_TIMEOUT_SECONDS = 3600


class GitError(Exception):
    """A git command failed. The message is a sentence that says how."""


class Listing(NamedTuple):
    """What one repository tracks or does not ignore. A repository inside it is one path."""

    tracked: list[str]
    untracked: list[str]
    submodules: list[str]
    untracked_repositories: list[str]
    unwatched: list[str]  # The tracked files whose changes git was told to overlook, as in a sparse checkout.


def without_repository_variables(env: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def find_git(context: Context) -> "Git | None":
    """Return the means to run git, or None if it is not installed."""
    return Git(context) if shutil.which("git", path=context.env.get("PATH")) else None


class Git:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._env = without_repository_variables(context.env) | {"GIT_LITERAL_PATHSPECS": "0"}

    def head(self) -> str:
        """Return the commit that the working directory has checked out. The result is empty if there is none."""
        with suppress(GitError):
            return self._run(self._context.workdir, ("rev-parse", "--verify", "-q", "HEAD"), self._context.env).strip()
        return ""

    def default_branch(self, folder: str) -> str:
        """It is that of `origin`, or else `main` or `master` if there is one. The result is empty if there is none."""
        places, names = ("refs/heads/", "refs/remotes/origin/"), ("main", "master")
        refs = ("refs/remotes/origin/HEAD", *(place + name for place in places for name in names))
        found = dict(
            line.split(" ")
            for line in self.ask(folder, "for-each-ref", "--format=%(refname) %(symref)", *refs).splitlines()
        )
        usual = (name for name in names if any(place + name in found for place in places))
        return found.get(refs[0], "").removeprefix(places[1]) or next(usual, "")

    def refuses(self, folder: str) -> bool:
        """Whether a plain git command fails in this repository, as it does if the folder has another owner."""
        with suppress(GitError):
            self._run(folder, ("rev-parse", "--git-dir"), self._env)
            return False
        return True

    def list_files(self, folder: str) -> Listing:
        listing = Listing([], [], [], [], [])
        for line in self._ls_files(folder, "-v", "--stage", "--cached", "--others"):
            if line.startswith("?"):
                listing.untracked.append(line[2:].removesuffix("/"))
                if line.endswith("/"):
                    listing.untracked_repositories.append(line[2:-1])
                continue
            details, _, path = line.partition("\t")
            listing.tracked.append(path)
            if details[2:8] == "160000":
                listing.submodules.append(path)
            if details[0] in "hsS":
                listing.unwatched.append(path)
        return listing

    def list_ignored(self, folder: str) -> list[str]:
        """List the ignored paths. A folder of which everything is ignored is one path."""
        return [path.removesuffix("/") for path in self._ls_files(folder, "--others", "--ignored", "--directory")]

    def init(self, folder: str, object_format: str = "sha1") -> None:
        formats = {"GIT_DEFAULT_HASH": object_format, "GIT_DEFAULT_REF_FORMAT": "files"}
        self._run(folder, ("init", "-q", "--template="), self._env | formats)

    def run(self, folder: str, *arguments: str, env: Mapping[str, str] | None = None) -> str:
        """Run git in the repository at `folder`, whoever owns it, and return its standard output."""
        return self._run(folder, ("--git-dir=.git", *arguments), {**self._env, **(env or {})})

    def ask(self, folder: str, *arguments: str) -> str:
        """Run a command that fails if it has no answer. The result is then empty."""
        with suppress(GitError):
            return self.run(folder, *arguments).removesuffix("\n")
        return ""

    def offline(self) -> "Git":
        return Git(self._context._replace(env={**self._context.env, **_OFFLINE}))

    def update_index(self, folder: str, flags: Iterable[str], paths: Iterable[str]) -> None:
        self._run_on_each(folder, ("update-index", *flags, "-z", "--stdin"), (f"{path}\0" for path in paths))

    def tree_with(self, folder: str, commit: str, entries: Iterable[str]) -> str:
        """Make the commit's tree with other entries, each a mode, an id and a path. The index is left alone."""
        env = {**self._env, "GIT_INDEX_FILE": self._context.new_path("index")}
        self.run(folder, "read-tree", commit, env=env)
        self._run_on_each(folder, ("update-index", "-z", "--index-info"), (f"{one}\0" for one in entries), env)
        return self.run(folder, "write-tree", "--missing-ok", env=env).strip()

    def contents(self, folder: str, ids: Iterable[str]) -> dict[str, bytes]:
        """Read objects by their ids. One that is missing is left out."""
        output = self._run_on_each(folder, ("cat-file", "--batch"), (f"{name}\n" for name in ids))
        found, position = dict[str, bytes](), 0
        while position < len(output):
            start = output.index(b"\n", position) + 1
            name, *_, size = output[position:start].decode().split()
            position = start + int(size) + 1 if size.isdigit() else start
            found |= {name: output[start : position - 1]} if size.isdigit() else {}
        return found

    def _run_on_each(
        self, folder: str, arguments: Iterable[str], items: Iterable[str], env: Mapping[str, str] | None = None
    ) -> bytes:
        """Give the items as input, if there are any. They may be too many for a command line."""
        if not (data := os.fsencode("".join(items))):
            return b""
        with open(list_path := self._context.new_path("items"), "wb") as file:
            file.write(data)
        output = self._output(folder, ("--git-dir=.git", *arguments), env or self._env, list_path)
        os.remove(list_path)
        return output

    def _ls_files(self, folder: str, *flags: str) -> list[str]:
        git_dir = os.path.join(folder, ".git")
        if not os.path.exists(git_dir):
            # With an empty repository in the scratch folder, git can apply the .gitignore files of a plain folder.
            os.mkdir(empty := self._context.new_path("empty"))
            self.init(empty)
            git_dir = os.path.join(empty, ".git")
        arguments = f"--git-dir={git_dir}", f"--work-tree={folder}", "ls-files", "-z", "--exclude-standard", *flags
        return self._run(folder, arguments, self._env).split("\0")[:-1]

    def _run(self, cwd: str, arguments: Iterable[str], env: Mapping[str, str]) -> str:
        return os.fsdecode(self._output(cwd, arguments, env))

    def _output(self, cwd: str, arguments: Iterable[str], env: Mapping[str, str], input_file: str = "") -> bytes:
        output: dict[Stream, bytearray] = {"stdout": bytearray(), "stderr": bytearray()}
        command = "git", *_OWN_SETTINGS, *arguments
        invocation = Invocation(command, cwd, env, _TIMEOUT_SECONDS, input_file=input_file)
        ending = run_process(invocation, lambda stream, data: output[stream].extend(data), self._context)
        if ending.code != 0:
            complaint = last_line(output["stderr"].decode(errors="replace"))
            advice = "Fix that in the repository, or see that `TMPDIR` has room (in Actions, `RUNNER_TEMP`)."
            raise GitError(ending.failure or f"git failed with {quote(complaint)}. {advice}")
        return bytes(output["stdout"])
