"""The dates of planted files. Many caches take a file for unchanged if it has the same size and the same second."""

import time
from threading import Lock

_SECOND_NS = 1_000_000_000


class PlantDates:
    """All copies share one of these, since they may share such a cache."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._latest: dict[tuple[str, int], tuple[int, int]] = {}  # By path and size: a date, and the content's hash.

    def choose(self, path: str, content: bytes, after_ns: int) -> int:
        """Choose the present, or else the first second after `after_ns` that no other such content has had."""
        with self._lock:
            latest, latest_hash = self._latest.get((path, len(content)), (0, None))
            earliest = latest if hash(content) == latest_hash else _next_second(latest)
            date = max(time.time_ns(), earliest, _next_second(after_ns))
            self._latest[path, len(content)] = date, hash(content)
        return date


def _next_second(date_ns: int) -> int:
    return (date_ns // _SECOND_NS + 1) * _SECOND_NS
