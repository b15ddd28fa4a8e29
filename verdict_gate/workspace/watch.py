"""Noticing that a file of the user's tree changed while a command ran in the copy, and saving what it held."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Lock

from verdict_gate.core.text import first_few, quote
from verdict_gate.workspace.mirror import Fingerprint, fingerprint_of
from verdict_gate.workspace.paths import status_of
from verdict_gate.workspace.snapshot import Snapshot


class Watch:
    """Several workers may use it at once."""

    def __init__(self, snapshot: Snapshot) -> None:
        self._tree, self._user = snapshot.tree, snapshot.contents.user
        listed = (*snapshot.contents.files, *snapshot.contents.copied)
        self._paths = [path for path in listed if path in self._tree.entries and self._tree.entries[path].archive]
        self._lock = Lock()
        self._running = 0
        self._states: dict[str, Fingerprint | None] = {}
        self._folder = ""

    @contextmanager
    def watching(self, warn: Callable[[str], None]) -> Iterator[None]:
        """Call `warn` if a file changes in the meantime, even if the gate is then cancelled."""
        with self._lock:
            if not self._running:  # What changed while nothing ran in a copy is no command's doing.
                self._states = self._look()
            self._running += 1
        try:
            yield
        finally:
            with self._lock:
                self._running -= 1
                before, self._states = self._states, self._look()
                if changed := [
                    path for path in self._paths if before[path] != self._states[path] and self._differs(path)
                ]:
                    warn(self._save(changed))

    def _look(self) -> dict[str, Fingerprint | None]:
        statuses = ((path, status_of(f"{self._user.root}/{path}")) for path in self._paths)
        return {path: fingerprint_of(one) if one else None for path, one in statuses}

    def _differs(self, path: str) -> bool:
        with suppress(OSError):
            if os.path.isfile(full := self._user.full(path)):
                old, new = self._tree.read(path) or b"", Path(full).read_bytes()
                # A log that only grew may well be the gate's own.
                return not new.startswith(old) if path.endswith((".log", ".out")) else new != old
        return True

    def _save(self, paths: list[str]) -> str:
        """Save the old bytes where they outlast the gate. They are not written back, as the edit may be the user's."""
        if not self._folder:
            parent = os.path.dirname(self._user.scratch)
            parent = os.path.expanduser("~") if self._user.holds(parent) else parent
            self._folder = tempfile.mkdtemp(prefix="verdict-gate-saved-", dir=parent)
        for path in paths:
            (saved := Path(self._folder, path)).parent.mkdir(parents=True, exist_ok=True)
            saved.write_bytes(self._tree.read(path) or b"")
        return (
            f"Your own {first_few(map(quote, paths))} changed while this ran in the copy. The old content is saved in "
            f"{quote(self._folder)}. If that edit is not yours, put it back, and find the path by which the command "
            "reaches your tree."
        )
