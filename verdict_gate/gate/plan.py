"""Which controls a run consists of, and what the manifest leaves unproven."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from verdict_gate.core.matcher import glob_matches
from verdict_gate.core.outcome import RULE
from verdict_gate.core.result import Problem, UsageError
from verdict_gate.core.spec import Checker, Control, Expect, Manifest, ProbeTarget
from verdict_gate.core.text import quote, suggestion


def expanded(manifest: Manifest, *, waived: bool = False) -> Manifest:
    """With each probe table turned into ordinary controls."""
    probes = (control for target in manifest.probes for control in _probe_controls(target, waived))
    return manifest._replace(controls=(*manifest.controls, *probes), probes=())


def _probe_controls(target: ProbeTarget, waived: bool) -> Iterator[Control]:
    checker = Checker(target.run, env=target.env, timeout=target.timeout)
    for name, probe in target.probes().items():
        skip = target.skip.get(name) or target.skip.get(probe.kind, "")
        marked = probe._replace(waived=waived)
        yield Control(f"{target.id}/{name}", Expect.REFUSED, checker, skip=skip, probe=marked, origin=target.origin)


def select(controls: Sequence[Control], globs: Sequence[str]) -> list[Control]:
    """Every glob must match: a stale one would quietly drop its controls from the run."""

    def wanted(glob: str, control: Control) -> bool:
        return glob_matches(glob, control.id) or bool(control.probe and glob_matches(f"{glob}/*", control.id))

    unmatched = [glob for glob in globs if not any(wanted(glob, control) for control in controls)]
    if unmatched:
        ids = [control.id for control in controls]
        raise UsageError(*(Problem(f"`--only` {quote(g)} matches no control{suggestion(g, ids)}") for g in unmatched))
    return [control for control in controls if not globs or any(wanted(glob, control) for glob in globs)]


def coverage(controls: Sequence[Control]) -> Iterator[str]:
    """A checker is proven only from both sides. Controls with a `run` of their own count as one checker."""
    by_checker: dict[str, list[Control]] = defaultdict(list)
    for control in controls:
        if control.checker_name or control.expect is not Expect.REFUSED:
            by_checker[control.checker_name] += [] if control.skip else [control]
    for name, active in by_checker.items():
        subject = f"checker {quote(name)}" if name else "the checker given by `run`"
        if all(control.expect is Expect.PASS for control in active):
            yield f"{subject} has no negative control, so nothing shows that it detects anything: add one"
        proven = any(control.expect is Expect.PASS or control.plant for control in active)
        if not proven and any(control.expect is Expect.DETECTED for control in active):
            yield f"{subject} has no positive control or baseline, so it may be rejecting everything: add one"


def not_checked(controls: Sequence[Control]) -> tuple[str, ...]:
    if any(control.probe and not control.skip for control in controls):
        return ()
    return (f"{RULE} (errors that exit 0): no command line was probed; add a `[[probe]]`, or pass `--probe errors`",)
