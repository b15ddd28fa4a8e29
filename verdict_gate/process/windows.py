"""A process tree on Windows. A Job object holds it, and ends all its members even if the gate itself is killed."""

import sys

assert sys.platform == "win32"

import ctypes
import errno
import os
import queue
import re
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from ctypes import wintypes
from typing import IO

from verdict_gate.process.context import CHUNK_BYTES, Chunk, Invocation, Stream, Unlock

_ALREADY_EXISTS = 183
_BASIC_ACCOUNTING_INFORMATION = 1
_CREATE_SUSPENDED = 0x4
_EXTENDED_LIMIT_INFORMATION = 9
_KILL_ON_JOB_CLOSE = 0x2000
_END_SECONDS = 5

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.CreateMutexW.restype = wintypes.HANDLE


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, of which only the flags are set."""

    _fields_ = (
        ("times", ctypes.c_int64 * 2),
        ("flags", wintypes.DWORD),
        ("working_set", ctypes.c_size_t * 2),
        ("processes", wintypes.DWORD),
        ("affinity", ctypes.c_size_t),
        ("classes", wintypes.DWORD * 2),
        ("io_counters", ctypes.c_uint64 * 6),
        ("memory", ctypes.c_size_t * 4),
    )


class _Accounting(ctypes.Structure):
    """JOBOBJECT_BASIC_ACCOUNTING_INFORMATION, of which only the active processes are read."""

    _fields_ = (
        ("times", ctypes.c_int64 * 4),
        ("page_faults", wintypes.DWORD),
        ("started", wintypes.DWORD),
        ("active", wintypes.DWORD),
        ("terminated", wintypes.DWORD),
    )


class ProcessTree:
    def __init__(self, invocation: Invocation, standard_input: int) -> None:
        command, env = _command(invocation)
        # The process starts suspended, so that it can't start a child before it is in the Job object.
        self._process = subprocess.Popen(
            command,
            bufsize=0,
            stdin=standard_input,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=invocation.cwd,
            env=env,
            creationflags=_CREATE_SUSPENDED | subprocess.CREATE_NEW_PROCESS_GROUP,
        )
        handle = wintypes.HANDLE(self._process._handle)  # type: ignore[attr-defined]
        self._job = wintypes.HANDLE(_kernel.CreateJobObjectW(None, None))
        limits = _Limits(flags=_KILL_ON_JOB_CLOSE)
        size = ctypes.sizeof(limits)
        if not (
            _kernel.SetInformationJobObject(self._job, _EXTENDED_LIMIT_INFORMATION, ctypes.byref(limits), size)
            and _kernel.AssignProcessToJobObject(self._job, handle)
        ):
            self._process.kill()
            raise ctypes.WinError(ctypes.get_last_error())
        ctypes.WinDLL("ntdll").NtResumeProcess(handle)
        # Pipes can't be polled here, so each gets a thread. The bounded queue keeps memory flat.
        self._chunks: queue.Queue[Chunk] = queue.Queue(16)
        self._open_pipes, self._closed = 2, False
        for arguments in (("stdout", self._process.stdout), ("stderr", self._process.stderr)):
            threading.Thread(target=self._forward, args=arguments, daemon=True).start()

    def exit_code(self) -> int | None:
        return self._process.poll()

    def is_writing(self) -> bool:
        return self._open_pipes > 0

    def read(self, timeout: float) -> list[Chunk]:
        """Wait until there is output, or the process exits, or `timeout` passes."""
        with suppress(queue.Empty, subprocess.TimeoutExpired):
            if not self._open_pipes:
                self._process.wait(timeout)
            elif (chunk := self._chunks.get(timeout=timeout))[1]:
                return [chunk]
            else:
                self._open_pipes -= 1
        return []

    def end(self) -> None:
        _kernel.TerminateJobObject(self._job, 1)
        self._process.wait()
        # The members end a little later, and until then they may hold the report or the copy open.
        deadline = time.monotonic() + _END_SECONDS
        while self._active_processes() and time.monotonic() < deadline:
            time.sleep(0.005)

    def _active_processes(self) -> int:
        counts = _Accounting()
        size = ctypes.sizeof(counts)
        _kernel.QueryInformationJobObject(self._job, _BASIC_ACCOUNTING_INFORMATION, ctypes.byref(counts), size, None)
        return int(counts.active)

    def close(self) -> None:
        _kernel.CloseHandle(self._job)
        self._closed = True
        while not self._chunks.empty():  # This frees a thread that is waiting for room in the queue.
            self._chunks.get()

    def _forward(self, stream: Stream, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError):
            while not self._closed and (data := pipe.read(CHUNK_BYTES)):
                self._chunks.put((stream, data))
        self._chunks.put((stream, b""))


def try_lock(name: str) -> Unlock | None:
    """Take a lock between processes, or return None if another has it. The lock is the existence of a named mutex."""
    handle = wintypes.HANDLE(_kernel.CreateMutexW(None, False, name))
    error = ctypes.get_last_error()
    if not handle:
        raise ctypes.WinError(error)
    if error != _ALREADY_EXISTS:
        return lambda: _kernel.CloseHandle(handle)
    _kernel.CloseHandle(handle)
    return None


def _command(invocation: Invocation) -> tuple[str | list[str], dict[str, str]]:
    env = {name.upper(): value for name, value in invocation.env.items()}
    if isinstance(invocation.command, str):
        # Git's bash splits its command line by rules of its own, so the script travels in a variable.
        script = {"VERDICT_GATE_SCRIPT": invocation.command}
        return [_git_bash(env), "-e", "-c", 'eval "$VERDICT_GATE_SCRIPT"'], env | script
    if invocation.starts_a_shell and invocation.command[0] == "bash":
        return [_git_bash(env), *invocation.command[1:]], env
    program = next(_programs(invocation.command[0], invocation.cwd, env), None)
    if program is None:
        raise FileNotFoundError(errno.ENOENT, "No such file or directory")
    words = [program, *invocation.command[1:]]
    if not program.lower().endswith((".cmd", ".bat")):
        return words, env
    # cmd.exe reads a batch file's arguments. Quotes keep & | < > ^ as text, but nothing protects the characters below.
    if any(character in word for word in words for character in '"%\r\n'):
        raise OSError(errno.EINVAL, "A .cmd program can't be given an argument with a quote, % or line break")
    # A backslash before the closing quote would escape it.
    doubled = (re.sub(r"\\+$", r"\g<0>\g<0>", word) for word in words)
    return " ".join(word if word.replace("-", "").isalnum() else f'"{word}"' for word in doubled), env


def _programs(name: str, cwd: str, env: dict[str, str]) -> Iterator[str]:
    """Find a program on the control's PATH. Windows itself would search the gate's PATH, and only for .exe files."""
    extensions = env.get("PATHEXT", ".COM;.EXE;.BAT;.CMD").lower().split(";")
    names = [name] if os.path.splitext(name)[1].lower() in filter(None, extensions) else [name + e for e in extensions]
    folders = [""] if os.path.dirname(name) else filter(None, env.get("PATH", "").split(";"))
    paths = (os.path.normpath(os.path.join(cwd, folder.strip('"'), name)) for folder in folders for name in names)
    return filter(os.path.isfile, paths)


def _git_bash(env: dict[str, str]) -> str:
    """Find the bash of Git for Windows. The first `bash` on PATH is often WSL's, which is another system."""
    homes = [os.path.join(git, up) for git in _programs("git", "", env) for up in ("../..", "../../..")]
    for home in (*homes, os.path.join(env.get("PROGRAMFILES", "C:/Program Files"), "Git")):
        if os.path.isfile(bash := os.path.normpath(os.path.join(home, "bin/bash.exe"))):
            return bash
    raise OSError(errno.EINVAL, "A string `run` needs the bash of Git for Windows")
