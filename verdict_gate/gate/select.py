"""Choosing the controls of one gate run, and saying what they leave unproven."""

import os
import zlib
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from verdict_gate.core.globs import name_matches
from verdict_gate.core.outcome import RULE, Outcome, Part
from verdict_gate.core.problem import Place, Problem, UsageError
from verdict_gate.core.spec import Control, Expect, Manifest, ProbeKind
from verdict_gate.core.text import quote, sentences, suggestion
from verdict_gate.manifest.build import probe_controls
from verdict_gate.manifest.stock import only_counts_tests
from verdict_gate.process.context import Context
from verdict_gate.results.record import UNSHARDED, GateRun, Provenance, Shard
from verdict_gate.workflow.repository import Repository
from verdict_gate.workspace.git import find_git
from verdict_gate.workspace.paths import from_repo_root, problems_from_repo_root

_THE_RULE = f"Errors that exit 0 (rule {RULE})"


class Selection(NamedTuple):
    controls: Sequence[Control]  # Only those of this shard.
    run: GateRun  # All that is known of the run before it has results.
    manifest: Manifest | None  # A command line that is probed directly has none.
    decided_early: Mapping[str, Part] = {}  # By id, the outcome of each control whose step leaves nothing to run.
    spared: frozenset[str] = frozenset()  # Those among them that `--if-changed` skips.

    @property
    def in_copies(self) -> list[Control]:
        """The controls that will run in a copy."""
        return [
            control
            for control in self.controls
            if control.runs_in_a_copy and not control.skip and control.id not in self.decided_early
        ]

    def sparing(self, ids: Sequence[str], reason: str) -> "Selection":
        skips = dict.fromkeys(ids, Part("skip", Outcome.SKIPPED, reason))
        return self._replace(decided_early={**skips, **self.decided_early}, spared=frozenset(ids))


def select(
    manifest: Manifest, repository: Repository, context: Context, only: Sequence[str] = (), shard: Shard = UNSHARDED
) -> Selection:
    """Select the manifest's controls that match one of the globs in `only`, or all of them, for one shard.

    Their commands are read here, so that a step which can't be run is an error before anything starts.
    """
    controls = _matching(manifest.controls, only) if only else manifest.controls
    # With `only`, the controls that prove a checker's other side may simply have been left out.
    one_sided = () if only else tuple(map(Problem, _one_sided_checkers(controls)))
    run = GateRun(
        provenance=_provenance(manifest.text, controls, shard, context),
        warnings=(*problems_from_repo_root(manifest.warnings, context), *one_sided),
        not_checked=tuple(_not_checked(controls)),
    )
    decided_early: Mapping[str, Part] = {}
    if repository.workflow_files or any(control.runs_in_a_copy for control in controls):
        from verdict_gate.gate.commands import CommandReader, job_secrets

        reader = CommandReader(manifest, repository, context)
        controls, decided_early = reader.read(controls), reader.decided_early
        context.redactor.add(job_secrets(controls, repository, context))
    commands = [command for control in (*manifest.controls, *controls) for command in control.commands]
    context.redactor.add_variables({one for command in commands for one in (*command.env, *(command.step_env or ()))})
    return Selection(controls[shard.share], run, manifest, decided_early)


def select_probes(words: tuple[str, ...], context: Context, *, consent: bool, waived: bool) -> Selection:
    """Select the probes of one command line. Without `consent` they are all skipped, and the run is red."""
    # The probes are named after the script that an interpreter is given, if there is one.
    script = next((word for word in words[1:] if os.path.isfile(os.path.join(context.workdir, word))), words[0])
    skips = {} if consent else dict.fromkeys(map(str, ProbeKind), "probing was not asked for")
    controls = probe_controls({"id": os.path.basename(script), "run": words, "skip": skips}, waived=waived)
    run = GateRun(
        provenance=_provenance("", controls, UNSHARDED, context),
        problems=()
        if consent
        else (Problem(f"Rule {RULE} was not checked. Pass `--probe errors` to run the probes."),),
        not_checked=(f"{_THE_RULE}. The rule was waived with `--disable`.",)
        if waived
        else tuple(_not_checked(controls)),
        waived=waived,
    )
    return Selection(controls, run, manifest=None)


def is_chosen(glob: str, control_id: str, *, is_probe: bool) -> bool:
    """Whether a glob of `only` picks the control. The id of a `[[probe]]` picks all of its probes."""
    return name_matches(glob, control_id) or (is_probe and name_matches(f"{glob}/*", control_id))


def matching_ids(ids: Sequence[str], globs: Sequence[str], probes: Container[str] = ()) -> set[str]:
    """Keep the ids that match a glob. A glob that matches none is an error, as it would drop controls unseen."""

    def is_match(glob: str, name: str) -> bool:
        return is_chosen(glob, name, is_probe=name in probes)

    def no_match(glob: str) -> Problem:
        advice = suggestion(glob, ids) or "Correct or remove it."
        return Problem(sentences(f"`--only` {quote(glob)} matches no control.", advice))

    if unmatched := [glob for glob in globs if not any(is_match(glob, name) for name in ids)]:
        raise UsageError(*map(no_match, unmatched))
    return {name for name in ids if any(is_match(glob, name) for glob in globs)}


def _matching(controls: Sequence[Control], globs: Sequence[str]) -> list[Control]:
    probes = {control.id for control in controls if control.probe}
    ids = matching_ids([control.id for control in controls], globs, probes)
    return [control for control in controls if control.id in ids]


def _one_sided_checkers(controls: Sequence[Control]) -> Iterator[str]:
    """Warn of each checker that is not shown both to pass and to detect. Controls that name none count as one."""
    active_by_checker: dict[str, list[Control]] = defaultdict(list)
    for control in controls:
        if control.checker.step and (control.skip or only_counts_tests(control)):
            continue  # The summary says what is not proved of that step.
        if control.checker_name or control.expect is not Expect.REFUSED:
            active_by_checker[control.checker_name] += [] if control.skip else [control]
    for name, active in active_by_checker.items():
        subject = f"The checker {quote(name)}" if name else "The checker given by `run`"
        if all(control.expect is Expect.PASS for control in active):
            yield (
                f"{subject} has no negative control, so nothing shows that it detects a fault. "
                'Add a control with `expect = "detected"`.'
            )
        is_seen_to_pass = any(control.expect is Expect.PASS or control.is_planted for control in active)
        if not is_seen_to_pass and any(control.expect is Expect.DETECTED for control in active):
            yield (
                f"{subject} has no positive control or baseline, so nothing shows that it passes clean input. "
                'Add a control with `expect = "pass"`.'
            )


def _not_checked(controls: Sequence[Control]) -> Iterator[str]:
    if not all(control.probe or control.checker.step for control in controls):
        yield (
            "The workflow, for each control with no `step`. The gate ran that control's own command, so it can't tell "
            "whether your CI still runs it, or lets it fail with `continue-on-error`."
        )
    if any(control.checker.step for control in controls):
        yield "Branch protection, the other matrix legs, and what `allow` accepts."
    if not any(control.probe and not control.skip for control in controls):
        yield f"{_THE_RULE}. This matters only if the project has a command line, which a `[[probe]]` would check."


def _provenance(manifest_text: str, controls: Sequence[Control], shard: Shard, context: Context) -> Provenance:
    commit, attempt = context.env.get("GITHUB_SHA", ""), context.env.get("GITHUB_RUN_ATTEMPT", "")
    if not commit and shard.of > 1 and (git := find_git(context)):
        commit = git.head()
    planned = tuple((control.id, control.expect) for control in controls)
    checksum = f"crc32:{zlib.crc32(manifest_text.encode()):08x}"  # It guards against a mix-up, not against forgery.
    directory = from_repo_root(Place("."), context).file
    return Provenance(shard, planned, checksum, commit, int(attempt) if attempt.isdecimal() else 1, directory)
