"""A process tree on Linux and macOS. It runs in a session of its own, and is ended by signals."""

import sys

assert sys.platform != "win32"

import fcntl
import os
import select
import signal
import subprocess
import tempfile
from contextlib import suppress

from verdict_gate.process.context import CHUNK_BYTES, Chunk, Invocation, Stream, Unlock

_GRACE_SECONDS = 1.0


class ProcessTree:
    def __init__(self, invocation: Invocation, standard_input: int) -> None:
        self._process = subprocess.Popen(
            _argv(invocation),
            bufsize=0,
            stdin=standard_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=invocation.cwd,
            env=invocation.env,
            start_new_session=True,
        )
        assert self._process.stdout
        assert self._process.stderr
        self._files = self._process.stdout, self._process.stderr
        self._pipes: dict[int, Stream] = {self._files[0].fileno(): "stdout", self._files[1].fileno(): "stderr"}
        self._poller = select.poll()
        for descriptor in self._pipes:
            self._poller.register(descriptor, select.POLLIN)
        # Linux can wake us the moment that the process exits, even while a child of it holds the pipes.
        self._exit_notice: int | None = None
        if sys.platform == "linux":
            with suppress(OSError, AttributeError):
                self._exit_notice = os.pidfd_open(self._process.pid)
                self._poller.register(self._exit_notice, select.POLLIN)

    def exit_code(self) -> int | None:
        return self._process.poll()

    def is_writing(self) -> bool:
        return bool(self._pipes)

    def read(self, timeout: float) -> list[Chunk]:
        """Wait until there is output, or the process exits, or `timeout` passes."""
        if not self._pipes and self._exit_notice is None:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(timeout)
            return []
        chunks = []
        for descriptor, _ in self._poller.poll(timeout * 1000):
            if descriptor in self._pipes and (data := os.read(descriptor, CHUNK_BYTES)):
                chunks.append((self._pipes[descriptor], data))
            else:
                self._poller.unregister(descriptor)
                self._pipes.pop(descriptor, None)
        return chunks

    def end(self) -> None:
        """Kill what is left. A checker that is still running first gets a moment to clean up."""
        leader = self._process.pid
        if self._process.poll() is None:
            escaped = _escaped_descendants(leader)
            _signal([-leader, *escaped], signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
            _signal(escaped, signal.SIGKILL)
        _signal([-leader], signal.SIGKILL)
        self._process.wait()

    def close(self) -> None:
        if self._pipes:  # A process outside the group still holds a pipe open.
            _signal(_escaped_descendants(self._process.pid), signal.SIGKILL)
        for file in self._files:
            file.close()
        if self._exit_notice is not None:
            os.close(self._exit_notice)


def try_lock(name: str) -> Unlock | None:
    """Take a lock between processes, or return None if another has it. The lock ends when its holder does."""
    path = os.path.join(tempfile.gettempdir(), name)
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)

    def unlock() -> None:
        with suppress(OSError):
            os.remove(path)
        os.close(descriptor)

    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(descriptor).st_nlink:  # A lock on a file that the last holder removed would exclude nobody.
            return unlock
    os.close(descriptor)
    return None


def _argv(invocation: Invocation) -> tuple[str, ...]:
    if not isinstance(invocation.command, str):
        return invocation.command
    has_bash = any(os.access(os.path.join(folder, "bash"), os.X_OK) for folder in os.get_exec_path(invocation.env))
    return "bash" if has_bash else "/bin/sh", "-e", "-c", invocation.command


def _signal(targets: list[int], number: int) -> None:
    for target in targets:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)


def _escaped_descendants(leader: int) -> list[int]:
    """Find the leader's descendants that left its process group, as `timeout` and a nested gate's controls do."""
    try:
        listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, timeout=1).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    numbers = [int(word) for word in listing.split() if word.isdigit()]
    parents = dict(zip(numbers[::2], numbers[1::2], strict=False))
    descendants, in_group = set(), set()
    for pid in parents:
        with suppress(OSError):
            if os.getsid(pid) == leader:
                descendants.add(pid)
            if os.getpgid(pid) == leader:
                in_group.add(pid)
    while children := {pid for pid, parent in parents.items() if parent in descendants} - descendants:
        descendants |= children
    return list(descendants - in_group)
