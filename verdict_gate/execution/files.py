"""Scratch space, and reading and removing what a checker left behind."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from verdict_gate.core import limits

_READ_AT_ONCE = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_UNLINKERS = 16


def temporary_root() -> str:
    """As tempfile finds it; importing that module would add a tenth to a short run."""
    named = filter(None, map(os.environ.get, ("TMPDIR", "TEMP", "TMP")))
    return os.path.realpath(next(filter(os.path.isdir, named), "/tmp"))


@contextmanager
def scratch_folder() -> Iterator[str]:
    """One private folder for the whole run. Its path has no symbolic link, so tools report it as we spell it."""
    folder = os.path.join(temporary_root(), f"verdict-gate-{os.urandom(6).hex()}")
    os.mkdir(folder, 0o700)
    try:
        yield folder
    finally:
        with suppress(OSError, RuntimeError):  # no thread to be had, or an unreadable folder: `remove` does the rest
            _unlink_in_parallel(list(_folders_below(folder)))
        with suppress(OSError):
            remove(folder)


def _folders_below(folder: str) -> Iterator[str]:
    for child in list(os.scandir(folder)):
        if child.is_dir(follow_symlinks=False) and is_folder(child.stat(follow_symlinks=False)):
            yield child.path
            yield from _folders_below(child.path)


def _unlink_in_parallel(folders: list[str]) -> None:
    """Each unlink may wait for the disk, and a cancelled run has only seconds to remove its copies."""
    if not folders:
        return
    from concurrent.futures import ThreadPoolExecutor

    def unlink_files(folder: str) -> None:
        for name in os.listdir(folder):
            with suppress(OSError):
                os.remove(os.path.join(folder, name))

    with ThreadPoolExecutor(_UNLINKERS) as pool:
        pool.map(unlink_files, folders)


def read_regular(path: str) -> bytes:
    """Never hangs on a FIFO and never reads past the limit; OSError says why not."""
    descriptor = os.open(path, _READ_AT_ONCE)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "Not a regular file")
        if status.st_size > limits.REPORT_BYTES:
            raise OSError(0, f"Larger than the limit of {limits.REPORT_BYTES // limits.MIB} MiB")
        data = os.read(descriptor, status.st_size + 1)
        if len(data) != status.st_size:
            raise OSError(0, "Still being written")
        return data
    finally:
        os.close(descriptor)


def is_folder(status: os.stat_result) -> bool:
    """A real one: a Windows junction also calls itself a directory, but leads somewhere else."""
    return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != 0xA0000003


def remove(path: str) -> None:
    """Remove a file or a whole folder if it is there, read-only parts too. A link is never followed."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return
    if is_folder(status):
        if status.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(path, stat.S_IRWXU)
        for name in os.listdir(path):
            remove(os.path.join(path, name))
        os.rmdir(path)
        return
    if os.name == "nt" and stat.S_ISREG(status.st_mode):
        os.chmod(path, stat.S_IWRITE)
    os.remove(path)


def is_within(path: str, folder: str) -> bool:
    return os.path.normcase(os.path.join(path, "")).startswith(os.path.normcase(os.path.join(folder, "")))


def repository_top(folder: str) -> str | None:
    while not os.path.exists(os.path.join(folder, ".git")):
        folder, name = os.path.split(folder)
        if not name:
            return None
    return folder
