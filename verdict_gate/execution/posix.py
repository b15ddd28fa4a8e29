"""A process tree on Linux and macOS: a session of its own, ended by signals."""

import sys

assert sys.platform != "win32"

import fcntl
import os
import select
import signal
import subprocess
from contextlib import suppress
from functools import cache

from verdict_gate.execution.files import temporary_root
from verdict_gate.execution.launch import CHUNK_BYTES, Chunk, Launch, Release, Stream

_GRACE_SECONDS = 1.0


class ProcessTree:
    def __init__(self, launch: Launch) -> None:
        argv = _argv(launch)
        known = _located(argv[0], launch.env.get("PATH", "")) if launch.path_is_stable else None
        self._process = subprocess.Popen(
            argv,
            executable=known,
            bufsize=0,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=launch.cwd,
            env=launch.env,
            start_new_session=True,
        )
        assert self._process.stdout and self._process.stderr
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
            strays = _relatives(leader)
            _signal([-leader, *strays], signal.SIGTERM)
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_GRACE_SECONDS)
            _signal(strays, signal.SIGKILL)
        _signal([-leader], signal.SIGKILL)
        self._process.wait()

    def close(self) -> None:
        if self._pipes:  # something outside the process group still holds one
            _signal(_relatives(self._process.pid), signal.SIGKILL)
        for file in self._files:
            file.close()
        if self._exit_notice is not None:
            os.close(self._exit_notice)


def try_lock(name: str) -> Release | None:
    """A lock between processes, which ends with its holder. None if another has it."""
    path = os.path.join(temporary_root(), name)
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT | os.O_NOFOLLOW, 0o644)

    def release() -> None:
        with suppress(OSError):
            os.remove(path)
        os.close(descriptor)

    with suppress(BlockingIOError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(descriptor).st_nlink:  # a lock on a file that its last holder removed excludes nobody
            return release
    os.close(descriptor)
    return None


def _argv(launch: Launch) -> tuple[str, ...]:
    if not isinstance(launch.command, str):
        return launch.command
    has_bash = any(os.access(os.path.join(folder, "bash"), os.X_OK) for folder in os.get_exec_path(launch.env))
    return "bash" if has_bash else "/bin/sh", "-e", "-c", launch.command


@cache
def _located(program: str, path: str) -> str | None:
    """Searched once, as a shell does. None leaves the search to the start of each process."""
    folders = path.split(os.pathsep)
    if "/" in program or not all(map(os.path.isabs, folders)):
        return None
    candidates = (os.path.join(folder, program) for folder in folders)
    return next((file for file in candidates if os.path.isfile(file) and os.access(file, os.X_OK)), None)


def _signal(targets: list[int], number: int) -> None:
    for target in targets:
        with suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)


def _relatives(leader: int) -> list[int]:
    """Processes that left the leader's group, as `timeout` and a nested gate's controls do, but not its family."""
    try:
        listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, timeout=1).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    numbers = [int(word) for word in listing.split() if word.isdigit()]
    parents = dict(zip(numbers[::2], numbers[1::2], strict=False))
    family, in_group = set(), set()
    for pid in parents:
        with suppress(OSError):
            if os.getsid(pid) == leader:
                family.add(pid)
            if os.getpgid(pid) == leader:
                in_group.add(pid)
    while children := {pid for pid, parent in parents.items() if parent in family} - family:
        family |= children
    return list(family - in_group)
