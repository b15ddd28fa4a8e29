"""Removing whatever a checker left behind, without ever following a link."""

import os
import stat

_JUNCTION_TAG = 0xA0000003


def is_real_folder(status: os.stat_result) -> bool:
    """Whether `status` is a folder's. A Windows junction also calls itself a folder, but it leads somewhere else."""
    return stat.S_ISDIR(status.st_mode) and getattr(status, "st_reparse_tag", 0) != _JUNCTION_TAG


def remove(path: str) -> None:
    """Remove a file, a link or a whole folder if it is there, with its read-only parts too."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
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
