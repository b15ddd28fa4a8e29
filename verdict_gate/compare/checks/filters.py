"""The files that a run checks, and that a path filter of its trigger or of dorny/paths-filter now leaves out."""

import posixpath
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from verdict_gate.compare.checks.pairs import Pairs
from verdict_gate.compare.checks.runs import GATE_RUN, Basis, Run
from verdict_gate.compare.checks.step import CheckStep
from verdict_gate.compare.difference import NOT_SET, Difference, Kind, some_files, weaker_if
from verdict_gate.compare.settings.knowledge import ALL_FILES, shared
from verdict_gate.compare.settings.patterns import Dialect, FilePattern, lies_below
from verdict_gate.core.problem import Place
from verdict_gate.core.yaml import WorkflowError, read_yaml
from verdict_gate.tools.catalog import catalog

_ACTION = "dorny/paths-filter"
_OUTPUT = r"\.outputs\.([\w-]+)"


class _Filter(NamedTuple):
    text: str  # It is empty if there is none.
    admits: Callable[[str], bool]
    place: Place


def what_filters_now_leave_out(run: Run, after: CheckStep, pairs: Pairs) -> Iterator[Difference]:
    assert run.step
    for filter_of in (_of_the_trigger, _of_the_action):
        was, now = filter_of(run.step), filter_of(after)
        if not now.text or (now.text == was.text and not pairs.change.moves):
            continue
        files = _bearing_on(run, pairs)
        if lost := [new for old, new in files if was.admits(old) and not now.admits(new)]:
            # A few files may move out of an unchanged filter. If all do, that filter is stale.
            is_weaker = any(map(was.admits, lost)) or not any(now.admits(new) for _, new in files)
            why = f"It no longer runs on a change to {some_files(lost)} that it checks."
            words = sorted({*re.findall(r"[^\s,;]+", now.text)} ^ {*re.findall(r"[^\s,;]+", was.text)})
            place = pairs.change.place_of(words, [now.place.file], now.place)
            before = was.text or NOT_SET
            yield Difference(weaker_if(is_weaker), Kind.WIRING, run.tool, run.subject, before, now.text, why, place)


def _bearing_on(run: Run, pairs: Pairs) -> list[tuple[str, str]]:
    """List the files whose change the run may catch. For tests, that is all the code in their language."""
    change, setup = pairs.change, pairs.base.setup(run)
    if run.basis is Basis.GATE and run.tool != GATE_RUN:
        return change.existing(ALL_FILES)
    tool, has_its_kinds = catalog().tools.get(run.tool), bool(setup.knowledge.checks.get(""))
    own = [pair for pair in change.existing(setup.knowledge.files_for()) if has_its_kinds and setup.checks(pair[0])]
    if tool and has_its_kinds and not any("test" in role for role in tool.roles):
        return own
    suffixes, aside = {posixpath.splitext(old)[1] for old, _ in own}, set(shared()["folders-without-code"])
    return [
        (old, new)
        for old, new in change.existing((shared()["source-files"],))
        if lies_below(old, run.usage.folder) and aside.isdisjoint(old.split("/")[:-1])
        if not suffixes or posixpath.splitext(old)[1] in suffixes
    ]


def _of_the_trigger(step: CheckStep) -> _Filter:
    filters = [one.filter for one in step.wiring.filters]
    text = "; ".join(sorted({f"{one.key}: {', '.join(one.patterns)}" for one in filters}))
    place = step.wiring.filters[0].place if filters else step.place
    return _Filter(text, lambda path: not filters or any(one.admits(path) for one in filters), place)


def outputs_of_filters(step: CheckStep) -> dict[str, str]:
    """Map each output that only passes on a filter's answer to the name of that filter."""
    jobs = step.located.workflow.jobs.values()
    ids = {own.id for job in jobs for own in job.steps if own.action == _ACTION}
    texts = [(name, text) for job in jobs for name, text in job.outputs.items()]
    texts += (("", one.text) for one in step.located.step.conditions)
    read = ((name, found) for name, text in texts for found in re.finditer(rf"steps\.([\w-]+){_OUTPUT}", text))
    return {name or found[2]: found[2] for name, found in read if found[1] in ids}


def _of_the_action(step: CheckStep) -> _Filter:
    """Join the filters whose outputs the step's conditions read. One that is not there lets no file through."""
    workflow, repository, outputs = step.located.workflow, step.repository, outputs_of_filters(step)
    read = re.findall(_OUTPUT, " ".join(one.stop.entry for one in step.wiring.obstacles))
    names = {outputs[name] for name in read if name in outputs} - {"changes"}
    filters: list[tuple[Sequence[str], bool]] = []  # Each has its globs, and whether a path must match them all.
    place = step.place
    for own in (own for job in workflow.jobs.values() for own in job.steps if own.action == _ACTION):
        written = own.inputs.get("filters", "")
        file = "" if ":" in written else written
        with suppress(WorkflowError):
            table = read_yaml(repository.text(file) if file else written, is_a_workflow=False)
            for name in sorted(names) if isinstance(table, dict) else ():
                filters.append((_globs_in(table.get(name)), own.inputs.get("predicate-quantifier") == "every"))
                place = Place(file, 1) if file else workflow.place(own.line)

    def matches(glob: str, path: str) -> bool:
        return FilePattern(glob.removeprefix("!"), ".", Dialect.PATH).matches(path, repository) != glob.startswith("!")

    def admits(path: str) -> bool:
        return any(
            (all if needs_all else any)(matches(glob, path) for glob in globs) for globs, needs_all in filters if globs
        )

    text = ", ".join(glob for globs, _ in filters for glob in globs)
    return _Filter(f"filters: {text or 'none with that name'}" if filters else "", admits, place)


def _globs_in(value: object) -> Sequence[str]:
    if isinstance(value, dict | list):
        return [glob for inner in (value.values() if isinstance(value, dict) else value) for glob in _globs_in(inner)]
    return [value] if isinstance(value, str) else []
