"""Writing a file so that it appears either complete or not at all."""

import os
import shutil
from contextlib import suppress


def write_whole_file(path: str, content: bytes) -> None:
    """A link stays a link, and a file that is replaced keeps its mode."""
    path = os.path.realpath(path)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    unfinished = f"{path}.{os.urandom(4).hex()}.tmp"
    try:
        with open(unfinished, "wb") as file:
            file.write(content)
        with suppress(FileNotFoundError):
            shutil.copymode(path, unfinished)
        os.replace(unfinished, path)
    finally:
        with suppress(OSError):
            os.remove(unfinished)
