"""Work that several controls share, such as a baseline or a program's help."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Generic, TypeVar

T = TypeVar("T")


class SharedWork(Generic[T]):
    """The first worker that asks for a key does the work, and the others wait for its answer."""

    def __init__(self) -> None:
        self._locks: dict[Hashable, Lock] = {}
        self._answers: dict[Hashable, T] = {}

    def get(self, key: Hashable, work: Callable[[], T]) -> T:
        with self._locks.setdefault(key, Lock()):
            if key not in self._answers:
                self._answers[key] = work()
            return self._answers[key]
