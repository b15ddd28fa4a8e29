"""Removing whatever a checker left behind, without ever following a link."""

import os
import stat

from verdict_gate.workspace.paths import is_real_folder, status_of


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
