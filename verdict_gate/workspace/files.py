"""Reading, writing and removing files safely, and the private folder of one gate run."""

import os
import shutil
import stat
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import takewhile
from threading import Thread

from verdict_gate.core import limits
from verdict_gate.core.globs import has_wildcard, path_matches, without_choices
from verdict_gate.workspace.paths import is_real_folder, relative_path, status_of

# Without O_NONBLOCK, opening a FIFO would wait for a writer.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)

# Each removal may wait for the disk, and a cancelled gate has only seconds.
_REMOVAL_THREADS = 16


def read_regular_file(path: str, most: int = limits.REPORT_BYTES) -> bytes:
    """Read a whole file. Raise OSError if it is not a regular file, is too large, or is still being written."""
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "It is not a regular file")
        if status.st_size > most:
            raise OSError(0, f"It is larger than the limit of {most // limits.MIB} MiB")
        data = os.read(descriptor, status.st_size + 1)
        if len(data) != status.st_size:
            raise OSError(0, "It is still being written")
        return data
    finally:
        os.close(descriptor)


def walk_glob(folder: str, glob: str, may_enter: Callable[[str], bool] = lambda full: True) -> Iterator[str]:
    """Yield the files and folders that match a glob, which starts at `folder`. `.git` is never entered."""
    for names in (spelling.split("/") for spelling in without_choices(glob)):
        plain = list(takewhile(lambda name: not has_wildcard(name), names))
        top, rest = os.path.join(folder, *(f"{name}/" for name in plain)), names[len(plain) :]
        if not rest and os.path.lexists(whole := os.path.normpath(top)):
            yield whole
        for parent, folders, files in os.walk(top) if rest and may_enter(os.path.normpath(top)) else ():
            inside = "" if parent == top else f"{relative_path(parent, top)}/"
            found = {name: os.path.join(parent, name) for name in (*folders, *files) if name != ".git"}
            yield from (full for name, full in found.items() if path_matches("/".join(rest), inside + name))
            may_go_deeper = "**" in rest or inside.count("/") < len(rest) - 1
            folders[:] = [name for name in folders if may_go_deeper and name in found and may_enter(found[name])]


def write_whole_file(path: str, content: bytes) -> None:
    """A link stays a link, and a file that is replaced keeps its mode."""
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    unfinished = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(unfinished, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # Otherwise a crash of the machine could leave the new name on an empty file.
        with suppress(FileNotFoundError):
            shutil.copymode(path, unfinished)
        os.replace(unfinished, path)
    finally:
        with suppress(OSError):
            os.remove(unfinished)


def remove(path: str) -> None:
    """Remove a file, a link or a whole folder if it is there, with its read-only parts too."""
    if (status := status_of(path)) is None:
        return
    if is_real_folder(status):
        if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(path, stat.S_IRWXU)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
        return
    if os.name == "nt" and stat.S_ISREG(status.st_mode):
        os.chmod(path, stat.S_IWRITE)
    os.remove(path)


def remove_what_can_be(folder: str) -> None:
    """Remove a large folder quickly. What belongs to another user stays, with the folders that lead to it."""
    folders = [folder, *_folders_below(folder)]
    waiting, threads = iter(folders), []
    with suppress(RuntimeError):  # If no thread can be started, `remove` still does the whole job.
        for _ in range(min(_REMOVAL_THREADS, len(folders))):
            (thread := Thread(target=_remove_files, args=(waiting,))).start()
            threads.append(thread)
    for thread in threads:
        thread.join()
    for path in reversed(folders):
        try:
            os.rmdir(path)
        except OSError:
            with suppress(OSError):
                remove(path)


def _folders_below(folder: str) -> Iterator[str]:
    with suppress(OSError):
        for child in list(os.scandir(folder)):
            if child.is_dir(follow_symlinks=False) and is_real_folder(child.stat(follow_symlinks=False)):
                yield child.path
                yield from _folders_below(child.path)


def _remove_files(folders: Iterator[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            for name in os.listdir(folder):
                with suppress(OSError):
                    os.remove(f"{folder}/{name}")


def runner_temp(env: Mapping[str, str]) -> str:
    """Return the real path of the job's temporary folder. It is empty if there is none."""
    folder = env.get("RUNNER_TEMP", "")
    return os.path.realpath(folder) if os.path.isdir(folder) else ""


@contextmanager
def scratch_folder(env: Mapping[str, str]) -> Iterator[str]:
    """Make the folder, and remove it afterwards. Its path holds no link, so tools print it as the gate spells it.

    On a runner it lies in the job's temporary folder, since /tmp may be a small disk in memory there.
    """
    parent = runner_temp(env) if env.get("GITHUB_ACTIONS") == "true" else ""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="verdict-gate-", dir=parent or None))
    try:
        yield folder
    finally:
        remove_what_can_be(folder)
