"""Why `init` does not try a check here. Each reason may become a `skip`, so it ends with what to do."""

import re
from collections.abc import Iterable, Sequence

from verdict_gate.audit.checks import SurveyedStep
from verdict_gate.core.spec import Control
from verdict_gate.core.text import quote
from verdict_gate.follow.outside import Reach
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.init.draft import Draft
from verdict_gate.init.legs import can_run_here
from verdict_gate.tools.catalog import built_in_names, catalog
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.pins import system_of_leg
from verdict_gate.workflow.step import Runnable, Unprovable

THEN_UPDATE = "Then run `init --update`."
IN_ITS_JOB = "The action's `command: init` can try it in its job."
WRITE_A_PLANT = "To prove it, write a `plant` in place of this `skip`."


def has_a_skip_of_inits(control: Control) -> bool:
    """Each of those says what to do with `init` or with `skip`. A fault of the user's own makes the control theirs."""
    has_its_own_fault = control.plant or (control.sweep and not control.has_a_stock_fault)
    is_plain = control.checker_name == control.checker.built_in and not has_its_own_fault
    return is_plain and bool(re.search(r"`(?:command: )?init\b|`skip`", control.skip))


def reaches_outside_the_copy(reaches: Iterable[Reach]) -> str:
    if not (reach := next(iter(reaches), None)):
        return ""
    return f"It {reach.cause} Move that command to a step of its own. {THEN_UPDATE}"


def follows_a_download(earlier: Sequence[SurveyedStep]) -> str:
    for surveyed in earlier:
        by_action = catalog().artifact_actions.search(surveyed.located.step.action)
        if by_action or any(found.call.words[:3] == ("gh", "run", "download") for found in surveyed.followed.commands):
            return f"It comes after {quote(surveyed.located.step.label)}, which downloads an artifact. {IN_ITS_JOB}"
    return ""


def follows_a_fixer(fixer: Runnable | Unprovable) -> str:
    """That must run again before the check, which the gate can do only if it could run it as a check."""
    if not fixer.located or (isinstance(fixer, Runnable) and not fixer.lack):
        return ""
    label = quote(fixer.located.step.label)
    return f"It comes after {label}, which rewrites files and can't run here. Move that behind the check. {THEN_UPDATE}"


def has_an_unread_runner(followed: Followed, draft: Draft) -> str:
    if not followed.unfollowed:
        return ""
    return (
        f"The gate can't tell what {quote(followed.unfollowed[0].text)} runs, which may reach outside the copy. "
        f"If it does not, run {quote(f'init --update --only {draft.id}')}."
    )


def is_for_another_system(located: Located, leg: Leg) -> str:
    return "" if can_run_here(located, leg) else f"The step is for {system_of_leg(located, leg)}. {IN_ITS_JOB}"


def has_no_sweep(followed: Followed, draft: Draft) -> str:
    """A check that seems unable to fail is tried even with no fault, since its control must be red."""
    if not draft.tool:
        runners = (quote(found.call.words[0]) for found in followed.unfollowed)
        cause = next((f"The gate can't follow what {one} runs here" for one in runners), "No known tool is seen here")
        return (
            f"{cause}. If it does run a built-in's tool, give that as `checker`, with `sweep = true` "
            'and `expect = "detected"`. Otherwise write a `plant` in place of this `skip`.'
        )
    if not draft.checker and draft.tool in built_in_names():
        return f"Your table {quote(f'[checker.{draft.tool}]')} hides the built-in. Rename it. {THEN_UPDATE}"
    if draft.has_no_fault and not (draft.why_it_cannot_fail or draft.only_counts_tests):
        return f"There is no stock fault for this tool. {WRITE_A_PLANT}"
    return ""
