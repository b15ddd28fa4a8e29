"""Planted controls: a baseline on the clean copy, then runs on the copy with the fault."""

import difflib
import os
from collections.abc import Callable, Mapping
from threading import Event

from verdict_gate.core.outcome import Outcome, Trial, judge
from verdict_gate.core.spec import Control, Expect, Workspace
from verdict_gate.core.text import split_lines
from verdict_gate.core.verdict import Verdict
from verdict_gate.execution.plant import NotPlanted, Plant, plan
from verdict_gate.execution.workspace import Copies
from verdict_gate.gate.observe import Observer, Site
from verdict_gate.gate.once import Once


class Planter:
    def __init__(self, home: Site, workspace: Workspace, observer: Observer, scratch: str, stop: Event) -> None:
        self._home, self._observer = home, observer
        self._baselines = Once[Trial | None]()
        self._copies: Copies | None = None
        try:
            self._copies = Copies(home.root, workspace, scratch, stop)
        except NotPlanted as error:
            self._no_copies = str(error)

    @property
    def copies(self) -> Copies:
        if self._copies is None:
            raise NotPlanted(self._no_copies)
        return self._copies

    def plan(self, control: Control) -> Plant:
        top = self.copies.snapshot.from_root(control.checker.cwd)
        if top.split("/")[0] == "..":
            raise NotPlanted("`cwd` leads outside the copy: keep it inside the tree")
        return plan(control.plant, self.copies.snapshot)

    def failed_baseline(self, control: Control) -> Trial | None:
        """Runs once for each distinct command. What only judges a planted run does not make a command distinct."""
        checker = control.checker._replace(min_cases=0, strict=False, repeat=1)
        refusal = control.expect is Expect.REFUSED
        key = refusal, checker.identity()
        unplanted = control._replace(checker=checker, finding=(), expect=Expect.REFUSED if refusal else Expect.PASS)
        return self._baselines.get(key, lambda: _as_failure(self.trial(unplanted, {})))

    def trial(self, control: Control, contents: Mapping[str, bytes | None]) -> Trial:
        with self.copies.clean(contents) as copy:
            env = self.copies.environment(copy, self._home.env)
            site = Site(copy.root, env, _renamer(copy.top, self.copies.snapshot.top), is_away=True)
            return judge(control, self._observer.observe(control, site))

    def first_change(self, plant: Plant) -> tuple[str, int] | None:
        """The user's file and the line in it where the plant begins; nothing if the plant only adds files."""
        for path, after in plant.after.items():
            if (before := plant.before[path]) is not None:
                old, new = before.removesuffix(b"\n").split(b"\n"), (after or b"").split(b"\n")
                changed = (number for number, (a, b) in enumerate(zip(old, new, strict=False), 1) if a != b)
                return os.path.join(self.copies.snapshot.top, path), next(changed, min(len(old), len(new)))
        return None


def diff(plant: Plant) -> str:
    lines: list[str] = []
    for path, after in plant.after.items():
        before = plant.before[path]
        names = (
            "/dev/null" if content is None else f"{side}/{path}" for side, content in (("a", before), ("b", after))
        )
        lines += difflib.unified_diff(_lines(before), _lines(after), next(names), next(names), lineterm="")
    return "\n".join(lines)


def _lines(content: bytes | None) -> list[str]:
    return split_lines(content.decode(errors="replace").removesuffix("\n").removesuffix("\r")) if content else []


def _as_failure(trial: Trial) -> Trial | None:
    if trial.judgement.verdict is Verdict.PASS:
        return None
    reason = f"the command fails even without the plant: {trial.judgement.reason}"
    if trial.judgement.verdict in (Verdict.DETECTED, Verdict.REFUSED):
        reason += "; make it pass on the clean tree"
    else:
        reason += "; if it needs files that git ignores, list them in `[workspace]`"
    return trial._replace(outcome=Outcome.BASELINE_FAILED, reason=reason)


def _renamer(copy: str, original: str) -> Callable[[str], str]:
    # On Windows, tools also write paths with forward slashes.
    slashed = copy.replace(os.sep, "/"), original.replace(os.sep, "/")
    return lambda text: text.replace(copy, original).replace(*slashed)
