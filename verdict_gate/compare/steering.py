"""Whether a change can alter what a sweep shows. tools/steering.toml says which files can steer a check."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from verdict_gate.compare.change import Change
from verdict_gate.compare.machinery import Machinery
from verdict_gate.compare.marks import Contents, language_of, read_source
from verdict_gate.core import limits
from verdict_gate.core.globs import path_matches
from verdict_gate.core.spec import Control, Sweep
from verdict_gate.core.text import quote
from verdict_gate.faults.swept_files import Candidates, decoded, resolve_sweep
from verdict_gate.tools.catalog import data_file
from verdict_gate.workspace.errors import NotPlanted
from verdict_gate.workspace.revisions import FileKind, Revision


class Steering:
    """Each answer is a sentence about the first file that may steer a check. It is empty if there is none."""

    def __init__(self, change: Change, controls: Sequence[Control], folder: str) -> None:
        """`folder` is the controls' working directory, from the repository's root."""
        self._change, self._prefix = change, f"{folder}/".removeprefix("./")
        self.machinery = Machinery(change, controls, folder)

    @cached_property
    def of_every_check(self) -> str:
        """The cheaper questions come first."""
        paths = sorted(self._change.changed)
        for why_of in (self._by_its_kind, self._by_its_text, self._by_its_use):
            if found := next(((path, why) for path in paths if (why := why_of(path))), None):
                return f"{quote(found[0])} {found[1]}."
        return ""

    def of_one(self, sweep: Sweep) -> str:
        """An edit can bring a file into a sweep, as its first test does."""
        for path in sorted(path for path in self._change.changed if path.startswith(self._prefix)):
            if self._part_in(sweep, path, self._change.new) != self._part_in(sweep, path, self._change.old):
                return f"{quote(path)} joins the sweep, leaves it, or takes the fault in another way."
        return ""

    def _by_its_kind(self, path: str) -> str:
        entries = [revision.entries.get(path) for revision in (self._change.old, self._change.new)]
        if not all(entries):
            return "is new" if entries[1] else "is deleted or moved"
        if any(entry and entry.kind is not FileKind.FILE for entry in entries):
            return "is a link or a submodule, or can't be opened"
        if any(entry and entry.size > limits.WORKFLOW_CHARS for entry in entries):
            return "is too large to be read"
        return _by_its_name(path)

    def _by_its_text(self, path: str) -> str:
        before, after = (decoded(revision.read(path, limits.WORKFLOW_CHARS)) for revision in self._read_revisions)
        if before is None or after is None:
            return "is binary, or in UTF-16"
        for kind in (kind for kind in data_file("steering.toml")["kind"] if path_matches(kind["files"], path)):
            if "configures" in kind and (found := _found(kind["configures"], f"{before}\n{after}")):
                return f"configures a check, as it has {quote(found[0])}"
            old, new = _found(kind["steers"], before), _found(kind["steers"], after)
            if old != new:
                differing = [*(Counter(new) - Counter(old)), *(Counter(old) - Counter(new)), *new]
                return f"has a change to {quote(differing[0])}, which may decide what is checked"
        return ""

    def _by_its_use(self, path: str) -> str:
        if why := self.machinery.use_of(path):
            return why
        links = (link for link, target in self._links.items() if target == path and language_of(path))
        if link := next(filter(_by_its_name, links), ""):
            return f"is also {quote(link)}, by a link"
        was, now = (
            read_source(path, revision.read(path, limits.WORKFLOW_CHARS), self.machinery.words) or Contents()
            for revision in self._read_revisions
        )
        had = Counter(mark[:3] for mark in was.marks)
        gained = Counter(mark[:3] for mark in now.marks) - had
        texts = sorted((mark in was.marks, mark.text) for mark in now.marks if mark[:3] in gained)
        if texts:
            return f"gains a skip or a suppression, as in {quote(texts[0][1].strip())}"
        return "now says that it is generated" if now.is_generated and not was.is_generated else ""

    @cached_property
    def _read_revisions(self) -> tuple[Revision, Revision]:
        for revision in (self._change.old, self._change.new):
            revision.read_ahead(self._change.changed)
        return self._change.old, self._change.new

    @cached_property
    def _links(self) -> dict[str, str]:
        new = self._change.new
        links = [path for path, entry in new.entries.items() if entry.kind is FileKind.LINK]
        new.read_ahead(links)
        return {link: new.resolved(link) for link in links}

    def _part_in(self, sweep: Sweep, path: str, revision: Revision) -> object:
        """Say how a sweep of this file alone would plant it."""
        if path in revision.entries:
            data = revision.read(path, limits.WORKFLOW_CHARS)
            with suppress(NotPlanted):
                alone = Candidates([path.removeprefix(self._prefix)], lambda _: data, lambda _: len(data))
                return resolve_sweep(sweep, alone).targets
        return None


def _by_its_name(path: str) -> str:
    known = data_file("steering.toml")
    if path_matches(known["documents"], path):
        return ""
    if not language_of(path):
        return "is no document, and no source file of a language that the gate reads"
    is_named_so = any(path_matches(glob, path) for glob in known["configurations"])
    return "is a configuration or a script, by its path" if is_named_so else ""


def _found(pattern: str, text: str) -> list[str]:
    return [" ".join(one[0].split()) for one in re.finditer(pattern, text, re.MULTILINE)]
