"""Removing whatever a checker left behind, without ever following a link."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from threading import Thread

from verdict_gate.workspace.paths import is_real_folder, status_of

# Each removal may wait for the disk, and a cancelled gate has only seconds.
_REMOVAL_THREADS = 16
_FOLDERS_FOR_A_THREAD = 4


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
        for _ in range(min(_REMOVAL_THREADS, len(folders) // _FOLDERS_FOR_A_THREAD + 1)):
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
