"""Where each of the user's folders is in one copy, and changing a path or a script so that it leads there."""

import os
import re
from collections.abc import Mapping
from functools import cache

from verdict_gate.workspace.paths import is_within

_ABSOLUTE_PATH = r"(?<![\w.~$})/-])/(?!/)[^\s\"':;,)]+"
# On Windows, pip's programs are a launcher, then a line that names the Python, and then an archive.
_LAUNCHERS_LINE = rb"#![^\n\0]+(?=[\r\n]+PK\x03\x04)"


class Moves:
    def __init__(self, places: Mapping[str, str]) -> None:
        """`places` holds the new place of each folder, by its real path. The innermost folder decides."""
        self._places = sorted(places.items(), key=lambda pair: -len(pair[0]))
        self._real_path = cache(os.path.realpath)
        # A Windows path is also written with forward slashes, and with doubled backslashes.
        self._spellings = {
            old.replace(os.sep, separator): new.replace(os.sep, separator)
            for old, new in self._places
            for separator in (os.sep, "/", os.sep.replace("\\", "\\\\"))
        }
        self._in_text = re.compile(rf"(?<![\w.-])(?:{'|'.join(map(re.escape, self._spellings))})(?![\w.-])")

    def of_path(self, path: str) -> str:
        """Move an absolute path, even if it reaches the folder through a link. Its own last link is not followed."""
        head, tail, candidates = os.path.normpath(path), "", list[str]()
        while os.path.basename(head):
            candidates.append(self._real_path(head) + tail)
            head, tail = os.path.dirname(head), os.sep + os.path.basename(head) + tail
        for spelling in (*candidates[1:], *candidates[:1]):
            for old, new in self._places:
                if is_within(spelling, old):
                    return new + spelling[len(old) :]
        return path

    def of_content(self, content: bytes) -> bytes:
        """Move the paths in a script or a settings file. A compiled program would not survive that."""
        if b"\0" in content:
            return re.sub(_LAUNCHERS_LINE, lambda line: self.of_content(line[0]), content)
        text = self._in_text.sub(lambda found: self._spellings[found[0]], os.fsdecode(content))
        return os.fsencode(re.sub(_ABSOLUTE_PATH, lambda found: self.of_path(found[0]), text))
