"""What the other steps of a job mean for a check. The gate comes last, so it finds another state than the check did."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import chain, takewhile

from verdict_gate.follow.commands import FoundCommand
from verdict_gate.follow.repairs import sees_a_repair
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.tools.catalog import Tool, catalog
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Located, Step
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.stops import Cause
from verdict_gate.workflow.wiring import Way, ask_for_each_start
from verdict_gate.workspace.paths import ancestors

# A script learns in one of these ways whether a program is there. The shell's code for a missing one is 127.
_LOOKS_FOR = (
    r"(?:\b(?:command -v|which|type|hash|import|show|ls)|\s-[xfe])\s+[^\s;&|]*\b{0}\b"
    r"|\bif\b.*\b{0} --version|\b{0} --version[^;\n]*(?:&&|\|\|)|(?:=|-eq|-ne) +127\b"
)
_LIST_PACKAGES = ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "package.json")
_MAKE_A_PATH = (">", "touch", "mkdir", "tee")


def earlier_fixers(
    located: Located, legs: Sequence[Leg], tool: str, repository: Repository, *, has_a_stock_fault: bool
) -> Iterator[Located]:
    """Yield the earlier steps that rewrite what this tool reads, and so must run again. Its name may be empty."""
    known, steps = catalog().tools.get(tool), _steps(located, repository)[: located.position + 1]
    if known and known.finds_repairs:
        chosen = _that_change_the_difference(steps[:-1])
    elif known and known.threshold and not _runs_tests(steps[-1][1]):
        chosen = [step for step, one in steps[:-1] if _runs_tests(one) or one.first_with_sign("gathers-coverage")]
    else:
        chosen = [
            step
            for step, followed in steps[:-1]
            if _may_repair(followed, known, has_a_stock_fault)
            and not a_repair_fails_the_job(located._replace(step=step), located, legs, repository)
        ]
    earlier = (located._replace(step=step) for step in chosen)
    return (one for one in earlier if _runs_on_a_change(one, legs, repository))


def _may_repair(followed: Followed, tool: Tool | None, has_a_stock_fault: bool) -> bool:
    """Other tools can repair neither a test, nor a stock fault that is not a formatter's."""
    formats = tool and any(role.endswith("formatter") for role in tool.roles)
    others_count = formats or not (has_a_stock_fault or (tool and tool.runs_tests))
    by_its_own = tool and any(call.repairs for call in followed.calls_of(tool.name))
    return bool(by_its_own or (others_count and followed.fixers) or followed.first_with_sign("restores-files"))


def _that_change_the_difference(steps: Sequence[tuple[Step, Followed]]) -> list[Step]:
    """List the fixers since the last checkout, and the steps after one that stage or drop what it did."""
    chosen: list[Step] = []
    for step, followed in steps:
        tells_git = any(map(followed.first_with_sign, ("stages-changes", "drops-changes", "restores-files")))
        if _resets_the_tree(step):
            chosen = []
        elif followed.fixers or (chosen and tells_git):
            chosen.append(step)
    return chosen


def _resets_the_tree(step: Step) -> bool:
    return step.is_a_checkout and "path" not in step.inputs


def a_repair_fails_the_job(fixer: Located, check: Located, legs: Sequence[Leg], repository: Repository) -> bool:
    """Whether a step other than the check goes on to fail if the fixer has changed a file."""
    steps = list(takewhile(lambda one: not _resets_the_tree(one[0]), _steps(fixer, repository)[fixer.position :]))
    return any(
        step is not check.step
        and sees_a_repair([one for _, one in steps[:count]])
        and not step.may_fail
        and _runs_on_a_change(fixer._replace(step=step), legs, repository)
        for count, (step, _) in enumerate(steps, 1)
    )


def is_started_by(event: str, located: Located, legs: Sequence[Leg], repository: Repository) -> bool:
    return any(way.start.event == event and _may_run(way) for way in ask_for_each_start(located, legs, repository))


def made_before_and_after(located: Located, repository: Repository) -> tuple[frozenset[str], frozenset[str]]:
    """List the paths that an earlier step is seen to make, and those that only this step or a later one is."""
    made = [
        {
            posixpath.normpath(posixpath.join(found.task.folder, word))
            for found in followed.commands
            for word in (found.call.words[1:] if found.call.words[0] in _MAKE_A_PATH else _destination(found))
        }
        for _, followed in _steps(located, repository)
    ]
    before = frozenset(own for path in chain(*made[: located.position]) for own in (path, *ancestors(path)))
    return before, frozenset(chain(*made[located.position :])) - before


def depth_before_a_fetch(located: Located, repository: Repository) -> int:
    """Say how deep the step finds the checkout, if it or a later step is the first to deepen that. Else it is 0."""
    steps = _steps(located, repository)
    checkouts = [step for step, _ in steps[: located.position] if step.is_a_checkout]
    depth = checkouts[-1].inputs.get("fetch-depth", "1") if checkouts else "1"
    deepening = (place for place, (_, followed) in enumerate(steps) if followed.first_with_sign("deepens"))
    return int(depth) if next(deepening, -1) >= located.position and re.fullmatch(r"[0-9]{1,6}", depth) else 0


def installed_too_late(located: Located, repository: Repository) -> tuple[str, Step] | None:
    """Find a program without which the step would pass, and the later step that is the first to install it."""
    steps = _steps(located, repository)
    own = steps[located.position][1]
    text = "\n".join(own.scripts)
    programs = {call.found.call.words[0] for call in own.calls}
    looked_for = {program for program in programs if re.search(_LOOKS_FOR.format(re.escape(program)), text)}
    for call in own.calls:
        if (program := call.found.call.words[0]) in looked_for and not own.goes_straight_to(call):
            installing = (place for place, one in enumerate(steps) if _installs(program, *one, repository))
            if (first := next(installing, -1)) > located.position:
                return program, steps[first][0]
    return None


def _steps(located: Located, repository: Repository) -> list[tuple[Step, Followed]]:
    return list(zip(located.job.steps, follow_job(repository, located.workflow.file, located.job.id), strict=True))


def _runs_tests(followed: Followed) -> bool:
    return any(call.tool.runs_tests for call in followed.calls)


def _runs_on_a_change(located: Located, legs: Sequence[Leg], repository: Repository) -> bool:
    """What happens after the merge counts only if the workflow has no run before it."""
    ways = ask_for_each_start(located, legs, repository)
    return not ways or any(map(_may_run, [way for way in ways if way.start.is_before_the_merge] or ways))


def _may_run(way: Way) -> bool:
    return not any(stop.is_certain and stop.cause in (Cause.CONDITION, Cause.TRIGGER) for stop in way.stops)


def _destination(found: FoundCommand) -> Sequence[str]:
    return found.call.words[-1:] if found.call.words[0] in ("cp", "mv", "ln") else ()


def _installs(program: str, step: Step, followed: Followed, repository: Repository) -> bool:
    """Whether an action or an installer names the program, or is given a file that does."""
    known, is_an_installer = catalog(), re.search("setup|install", step.action)
    texts = [step.action, *(step.inputs.values() if is_an_installer else ())]
    for found in followed.commands:
        words, kinds = found.call.words, known.outside.names_for(found.call.words)
        signs = known.signs.names_for(words)
        if {"python-install", "install"} & {*kinds} or "installs-what-is-listed" in signs:
            lists = _LIST_PACKAGES if {"installs-the-project", "installs-what-is-listed"} & {*signs} else ()
            texts += [found.text, *(repository.text(found.task.folder, name) for name in (*words[1:], *lists))]
    return bool(re.search(rf"(?<![\w.]){re.escape(program)}(?!\w)", "\n".join(texts)))
