"""Running a command in the copy as its job did: after the fixers, on the pushed commit, and among the leftovers.

Leftovers are the empty folders and ignored files that the job's steps have made. The gate can't tell which step left
one, so it starts with all that no later step is seen to make, and drops some only if a run objects.
"""

import os
from collections.abc import Sequence
from typing import NamedTuple

from verdict_gate.core.command import Command
from verdict_gate.core.observation import Observation
from verdict_gate.core.spec import Control, Fixer, JobState
from verdict_gate.core.text import quote, sentences
from verdict_gate.core.verdict import Attempt, Verdict, how_output_ends
from verdict_gate.gate.attempt import Reader, attempt_together, reader_for
from verdict_gate.gate.copy_site import in_copy, kept_folders
from verdict_gate.gate.job_state import UNLESS_IT_IS_HARMLESS
from verdict_gate.gate.site import Site, run_command
from verdict_gate.process.context import Context
from verdict_gate.workspace.copy import Absent, Copy
from verdict_gate.workspace.pool import CopyPool
from verdict_gate.workspace.push import Pushed
from verdict_gate.workspace.snapshot import Snapshot


def attempt_as_in_the_job(
    command: Command, readers: Sequence[Reader], job: JobState, pushed: Pushed, copy: Copy, context: Context
) -> tuple[list[Attempt], Attempt | None]:
    """Run a command in a copy that has just been prepared. Also return the first fixer's run that failed."""
    command, site = _for_the_push(command, pushed, copy, context)
    if pushed.commits and (event := site.env.get("GITHUB_EVENT_PATH")):
        copy.rewrite(event, pushed.in_text)
    failure = None
    for fixer in job.fixers:
        observation = run_command(*_for_the_push(fixer.command, pushed, copy, context), context, os.devnull, ())
        if observation.ending.code != 0 and not fixer.may_fail:
            failure = failure or _failed_again(fixer, observation)
    return attempt_together(command, readers, site, context), failure


def _failed_again(fixer: Fixer, observation: Observation) -> Attempt:
    failed = f"The earlier step {quote(fixer.label)} rewrites files, so it runs again first, and there it failed."
    how = observation.ending.failure or how_output_ends(observation)
    return Attempt(observation, Verdict.CRASHED, sentences(failed, how, UNLESS_IT_IS_HARMLESS))


def _for_the_push(command: Command, pushed: Pushed, copy: Copy, context: Context) -> tuple[Command, Site]:
    """Let each value that named the checkout's commit, as GITHUB_SHA does, name the copy's."""
    command, site = in_copy(command, copy, context)
    site = site._replace(env={name: pushed.in_text(value) for name, value in site.env.items()})
    return command._replace(run=pushed.in_text(command.run)) if isinstance(command.run, str) else command, site


class Unplanted(NamedTuple):
    attempts: list[Attempt]  # One for each reader.
    kept_folders: list[str]
    absent: Absent


def attempt_unplanted(
    command: Command, readers: Sequence[Reader], job: JobState, copy: Copy, pool: CopyPool, context: Context
) -> Unplanted:
    """Run a command in a clean copy.

    By now the job also has what the real step and later ones left. So if the command does not pass, it runs again
    without the paths of the temporary folder that it says exist already, and then with fewer of the tree's leftovers.
    """
    own, site = in_copy(command, copy, context)
    folders = kept_folders(readers[0].checker, {**site.env, **dict(own.env)}, copy)
    first, *fewer = _leftovers_to_do_without(job, pool.snapshot)
    absent = Absent(first)
    while True:
        pushed = pool.prepare_baseline(copy, folders, absent, job)
        attempts, failure = attempt_as_in_the_job(command, readers, job, pushed, copy, context)
        attempts = [failure] * len(readers) if failure else attempts
        observation = attempts[0].observation
        if observation.ending.code and (named := pool.left_over_in(observation.output, copy) - absent.in_temp):
            absent = absent._replace(in_temp=absent.in_temp | named)
        elif fewer and observation.ending.code is not None and attempts[0].verdict is not Verdict.PASS:
            absent = absent._replace(in_tree=fewer.pop(0))
        else:
            return Unplanted(attempts, folders, absent)


def _leftovers_to_do_without(job: JobState, snapshot: Snapshot) -> list[frozenset[str]]:
    """Each has more than the one before. A build's folder is likelier to be in the way than a configuration."""
    leftovers = frozenset(snapshot.leftovers)
    if not job.has_leftovers:
        return [leftovers]
    later, unsure = leftovers & job.made_after, leftovers - job.made_before
    return list(dict.fromkeys([later, later | (unsure & snapshot.tree.folders.keys()), unsure, leftovers]))


def leftovers_of_its_own(control: Control, copy: Copy, pool: CopyPool, context: Context) -> frozenset[str]:
    """Run a step without the leftovers that may be anyone's, and list those of them that it makes again."""
    unsure = frozenset(pool.snapshot.leftovers) - control.job.made_before
    if not control.job.has_leftovers or unsure <= control.job.made_after:
        return frozenset()
    pushed = pool.prepare_baseline(copy, [], Absent(unsure), control.job)
    attempt_as_in_the_job(control.checker.command, [reader_for(control)], control.job, pushed, copy, context)
    return frozenset(path for path in unsure - control.job.made_after if os.path.lexists(os.path.join(copy.root, path)))
