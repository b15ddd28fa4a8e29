"""What to start and what comes back, in the terms that the code for each platform shares."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

Stream = Literal["stdout", "stderr"]
Chunk = tuple[Stream, bytes]
Sink = Callable[[Stream, bytes], None]  # It receives the output as it arrives.
Unlock = Callable[[], None]

CHUNK_BYTES = 64 * 1024


class Invocation(NamedTuple):
    """A command that is ready to start: no placeholder is left, and the environment is complete."""

    command: str | tuple[str, ...]  # A string is a shell script.
    cwd: str
    env: Mapping[str, str]
    timeout: float
    starts_a_shell: bool = False  # On Windows, `bash` then means that of Git, as it does on the runner.
    input_file: str = ""  # The file to give as standard input. Without one, that is empty.
