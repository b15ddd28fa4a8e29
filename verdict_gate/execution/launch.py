"""What the portable code and the two platform modules say to each other."""

from collections.abc import Callable, Mapping
from threading import Event
from typing import Literal, NamedTuple

Stream = Literal["stdout", "stderr"]
Chunk = tuple[Stream, bytes]
Release = Callable[[], None]
CHUNK_BYTES = 64 * 1024


class Launch(NamedTuple):
    command: str | tuple[str, ...]  # a string is a shell script
    cwd: str
    env: Mapping[str, str]
    timeout: float
    path_is_stable: bool = False  # false in a copy, where a plant may add or remove a program


class Cancelled(Exception):
    """The run is being stopped; whatever was under way has no result."""


def stop_if_set(stop: Event) -> None:
    if stop.is_set():
        raise Cancelled
