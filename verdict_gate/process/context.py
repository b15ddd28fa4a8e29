"""The surroundings of one gate run, and a command that is ready to start in them.

They are passed in, so that the gate can run anywhere with any variables.
"""

import os
from collections.abc import Callable, Mapping
from itertools import count
from threading import Event
from typing import Any, Literal, NamedTuple

from verdict_gate.core.secrets import Redactor

_numbers = count(1)

Stream = Literal["stdout", "stderr"]
Chunk = tuple[Stream, bytes]
Sink = Callable[[Stream, bytes], None]  # It receives the output as it arrives.
Unlock = Callable[[], None]

CHUNK_BYTES = 64 * 1024


class Cancelled(Exception):
    """The gate is being stopped, so the work that was under way has no result."""


class RunningJob(NamedTuple):
    """The workflow job in which the gate runs. Outside Actions, all of this is empty."""

    workflow: str = ""  # The name of its file.
    workflow_title: str = ""  # Where the file is not known, this is its `name`.
    job: str = ""
    matrix: Mapping[str, Any] = {}  # Only the action knows it.
    inputs: Mapping[str, Any] = {}  # Those of a reusable workflow, if the action's step passes them on.


class Context(NamedTuple):
    workdir: str  # The user's working directory, as an absolute path.
    env: Mapping[str, str]
    scratch: str  # A private folder, which the caller removes afterwards.
    stop: Event  # Setting it cancels the work.
    redactor: Redactor  # It learns secrets as the work goes on.
    manifest_path: str = ""  # That of the manifest whose controls are running, if there is one.
    running: RunningJob = RunningJob()
    # By their real paths, files that a copy holds as if the user's tree did. `init` tries its manifest in this way.
    unwritten: Mapping[str, bytes] = {}

    def new_path(self, name: str, suffix: str = "") -> str:
        """Return a path in the scratch folder that has not been used yet."""
        return os.path.join(self.scratch, f"{name}-{next(_numbers)}{suffix}")

    def raise_if_cancelled(self) -> None:
        if self.stop.is_set():
            raise Cancelled


def is_in_ci(env: Mapping[str, str]) -> bool:
    return env.get("CI", "").lower() not in ("", "0", "false")


class Invocation(NamedTuple):
    """A command that is ready to start: no placeholder is left, and the environment is complete."""

    command: str | tuple[str, ...]  # A string is a shell script.
    cwd: str
    env: Mapping[str, str]
    timeout: float
    starts_a_shell: bool = False  # On Windows, `bash` then means that of Git, as it does on the runner.
    input_file: str = ""  # The file to give as standard input. Without one, that is an empty pipe.
