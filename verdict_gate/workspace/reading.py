"""Reading a file that the gate can't trust to be a plain one, such as a report."""

import os
import stat

from verdict_gate.core import limits

# Without O_NONBLOCK, opening a FIFO would wait for a writer.
_OPEN_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def read_regular_file(path: str) -> bytes:
    """Read a whole file. Raise OSError if it is not a regular file, is too large, or is still being written."""
    descriptor = os.open(path, _OPEN_FLAGS)
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise OSError(0, "It is not a regular file")
        if status.st_size > limits.REPORT_BYTES:
            raise OSError(0, f"It is larger than the limit of {limits.REPORT_BYTES // limits.MIB} MiB")
        data = os.read(descriptor, status.st_size + 1)
        if len(data) != status.st_size:
            raise OSError(0, "It is still being written")
        return data
    finally:
        os.close(descriptor)
