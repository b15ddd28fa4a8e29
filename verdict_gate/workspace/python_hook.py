"""The copy's `sitecustomize`, which makes any Python import the project from the copy, however it was installed.

The gate appends a call of `start` to this file, and each Python that a check starts runs it. So it must work in
Python 3.8, and load next to nothing.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any

_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SOURCE_FOLDERS = ("src", "", "lib", "python")
_CHANGES_A_FILE = ("open", "os.chmod", "os.mkdir", "os.remove", "os.rename", "os.rmdir", "os.truncate", "shutil.rmtree")


def start(user_root: str, user_url: str, copy_root: str, scratch: str, borrowed: tuple[str, ...]) -> None:
    own_folder = os.path.dirname(__file__)
    path = [entry for entry in sys.path if entry != own_folder]
    sys.path[:] = [_in_copy(entry, user_root, copy_root) or entry for entry in path]
    # In a stand-in, the gate plants the fault into the installed files themselves.
    sites = [entry for entry in sys.path if entry.endswith("-packages") and not entry.startswith(scratch)]
    installed = dict(installed_from_the_tree(filter(os.path.isdir, sites), user_url, copy_root))
    if installed or any("editable" in name for name in sys.modules):
        sys.meta_path.insert(0, _Redirection(user_root, copy_root, installed))
    if in_use := tuple(folder + os.sep for folder in borrowed if folder in sys.path):
        _refuse_writes(in_use)
    _run_the_next_sitecustomize()


def _in_copy(path: str, user_root: str, copy_root: str) -> str:
    """Find the copy's version of a path of the user's tree. The result is empty if it has none."""
    real = os.path.realpath(path) if os.path.isabs(path) else ""
    inner = real[len(user_root) :]
    is_in_tree = os.path.normcase(real + os.sep).startswith(os.path.normcase(user_root + os.sep))
    return (
        copy_root + inner if is_in_tree and "site-packages" not in inner and os.path.exists(copy_root + inner) else ""
    )


def installed_from_the_tree(sites: Iterable[str], user_url: str, copy_root: str) -> Iterator[tuple[str, str]]:
    """Yield each module or package that `pip install .` or the like put into a folder of packages, with its source.

    In CI that install would have had the fault. One that the check makes itself comes from the copy, and is left alone.
    """
    for site in sites:
        for record in (os.path.join(site, name) for name in os.listdir(site) if name.endswith(".dist-info")):
            origin = _text(os.path.join(record, "direct_url.json")).replace(" ", "")
            _, is_from_here, rest = origin.partition(f'"{user_url}')
            if not is_from_here or rest[0] not in '/"' or '"editable":true' in origin:
                continue
            folder = os.path.normpath(copy_root + rest.partition('"')[0])
            while len(folder) > len(copy_root) and not any(
                _text(os.path.join(folder, name)) for name in _PROJECT_FILES
            ):
                folder = os.path.dirname(folder)
            lines = _text(os.path.join(record, "RECORD")).splitlines()
            for name in {line.partition(",")[0].partition("/")[0] for line in lines if ".py," in line} - {".."}:
                sources = (os.path.join(folder, below, name) for below in _SOURCE_FOLDERS)
                yield from [(os.path.join(site, name), source) for source in sources if os.path.exists(source)][:1]


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace")
    except OSError:
        return ""


class _Redirection:
    """Asks the finders after it, and changes an answer that leads to the user's code."""

    def __init__(self, user_root: str, copy_root: str, installed: dict[str, str]) -> None:
        self._roots = user_root, copy_root
        self._installed = installed

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        later = sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else []
        answers = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, answers), None)
        if not spec or not spec.origin or not (source := self._source_of(spec.origin)):
            return spec
        from importlib.util import spec_from_file_location

        # An installed package keeps its own folder too, which holds what was built, such as a compiled module.
        folders = spec.submodule_search_locations
        if folders is not None:
            kept = [folder for folder in folders if not _in_copy(folder, *self._roots)]
            folders = [os.path.dirname(source), *kept]
        return spec_from_file_location(name, source, submodule_search_locations=folders)

    def _source_of(self, file: str) -> str:
        for installed, source in self._installed.items():
            if (file + os.sep).startswith(installed + os.sep) and os.path.exists(source + file[len(installed) :]):
                return source + file[len(installed) :]
        return "" if "site-packages" in file else _in_copy(file, *self._roots)


def _refuse_writes(folders: tuple[str, ...]) -> None:
    """Make the borrowed packages read-only, as a system's are."""

    def refuse(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _CHANGES_A_FILE and (event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            for path in arguments[:2]:
                if isinstance(path, (str, os.PathLike)) and os.path.abspath(os.fsdecode(path)).startswith(folders):
                    advice = "The copy only borrows this package, as its environment is large. See `workspace.copy`"
                    raise PermissionError(13, advice, os.fspath(path))

    sys.addaudithook(refuse)


def _run_the_next_sitecustomize() -> None:
    own = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ModuleNotFoundError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", own)
