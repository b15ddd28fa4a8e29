"""The private folder that holds a gate run's reports, snapshot and copies."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Thread

from verdict_gate.workspace.paths import is_real_folder
from verdict_gate.workspace.removal import remove

_REMOVAL_THREADS = 16


@contextmanager
def scratch_folder() -> Iterator[str]:
    """Make the folder, and remove it afterwards. Its path holds no link, so tools print it as the gate spells it."""
    folder = os.path.realpath(tempfile.mkdtemp(prefix="verdict-gate-"))
    try:
        yield folder
    finally:
        # If a folder can't be read or a thread can't be started, `remove` still does the whole job.
        with suppress(OSError, RuntimeError):
            _remove_files_in_parallel(list(_folders_below(folder)))
        with suppress(OSError):
            remove(folder)


def _folders_below(folder: str) -> Iterator[str]:
    for child in list(os.scandir(folder)):
        if child.is_dir(follow_symlinks=False) and is_real_folder(child.stat(follow_symlinks=False)):
            yield child.path
            yield from _folders_below(child.path)


def _remove_files_in_parallel(folders: list[str]) -> None:
    """Remove the files on several threads. Each removal may wait for the disk, and a cancelled gate has seconds."""
    shares = [folders[number::_REMOVAL_THREADS] for number in range(_REMOVAL_THREADS)]
    threads = [Thread(target=_remove_files, args=(share,)) for share in shares if share]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def _remove_files(folders: list[str]) -> None:
    for folder in folders:
        with suppress(OSError):
            for name in os.listdir(folder):
                with suppress(OSError):
                    os.remove(os.path.join(folder, name))
