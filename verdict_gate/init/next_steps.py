"""What the workflows lack: a gate step for each job with controls, and a workflow for `audit` and `compare`."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from verdict_gate.audit.gate_steps import ANY_OWNERS, checkout_folders
from verdict_gate.audit.survey import Survey
from verdict_gate.core.globs import name_matches
from verdict_gate.core.spec import WORKFLOWS_FOLDER, Control
from verdict_gate.core.text import quote, split_lines
from verdict_gate.init.draft import Draft
from verdict_gate.manifest.load import DEFAULT_PATH
from verdict_gate.output.escape import log_line, yaml_string
from verdict_gate.output.wording import duration
from verdict_gate.workflow.model import Located
from verdict_gate.workflow.repository import Repository
from verdict_gate.workflow.step import locate
from verdict_gate.workflow.stops import entries_of, entry

_USUAL_INDENT = 6
_SLOW_SECONDS = 60
_USUAL_CHECKOUT = "actions/checkout@v7"
# A pull request's merge commit needs only its parents, but a merge group may have any number of commits.
_FETCH_DEPTH = "fetch-depth: ${{ github.event_name == 'pull_request' && 2 || 0 }}"


class GateStep(NamedTuple):
    beside: Located | None  # A check of the job that needs it. Controls with no `step` have none.
    lines: list[str]  # They are indented as the job's other steps are, so that they can be pasted as they are.

    @property
    def job(self) -> str:
        if not self.beside:
            return "a job that has these controls' tools"
        return f"job {quote(self.beside.job.id)} of {quote(self.beside.workflow.file)}"


class NewWorkflow(NamedTuple):
    file: str
    text: str


class NextSteps(NamedTuple):
    steps: Sequence[GateStep] = ()
    workflow: NewWorkflow | None = None

    @property
    def text(self) -> str:
        lines = [
            line for one in self.steps for line in ("", f"Put this step last in {log_line(one.job)}:", "", *one.lines)
        ]
        if self.workflow:
            path = f"{WORKFLOWS_FOLDER}/{self.workflow.file}"
            lines += [
                "",
                f"Save this as {path}, to notice when a check is removed or weakened:",
                "",
                self.workflow.text.rstrip(),
            ]
        if any(ANY_OWNERS in line for line in lines):
            lines += [
                "",
                "For OWNER, write the account that hosts verdict-gate. `init --wire` makes these edits for you.",
            ]
        return "".join(f"{line}\n" for line in lines)


def next_steps(found: Survey, uses: str) -> NextSteps:
    """A gate step has the condition of its checks, since their tools may be installed only under that too."""
    repository = found.repository
    groups: dict[tuple[object, str], list[tuple[Control, Located | None]]] = defaultdict(list)
    for control in found.controls:
        name = control.checker.step
        located = locate(name, repository) if name else None
        if (isinstance(located, Located) or not located) and not control.skip and not found.gate_steps.run(control):
            groups[name and name[:2], _condition(control, located)].append((control, located))
    steps = []
    for (_, condition), own in groups.items():
        beside = own[0][1]
        checkouts = checkout_folders(beside.job) if beside else []
        root = checkouts[0] if checkouts and all(checkouts) else ""
        folder = posixpath.normpath(posixpath.join(root, found.commands.folder))
        inputs = [*_where(folder, found.commands.path), *_only([control for control, _ in own], found.controls)]
        if beside and any(leg.is_of_a_call for leg in beside.job.legs):
            inputs.append("inputs: ${{ toJSON(inputs) }}")
        indent = _column_of_dash(beside, repository) if beside else _USUAL_INDENT
        steps.append(GateStep(beside, _indented(_spaced(_step(uses, condition, inputs), found), indent)))
    return NextSteps(steps, _own_workflow(found, uses))


def advice_on_slow_sweeps(drafts: Sequence[Draft]) -> str:
    """Name the slowest sweep that was proved. The result is empty unless that one is slow."""
    seconds, name = max(((one.facts.seconds, one.id) for one in drafts if one.is_open and one.facts), default=(0, ""))
    if seconds < _SLOW_SECONDS:
        return ""
    return (
        f"The sweep {quote(name)} took {duration(seconds)}, so consider `if-changed: true` for its gate step and "
        "`fetch-depth: 2` for the checkout, with which a pull request that only edits code or documents skips it."
    )


def _condition(control: Control, located: Located | None) -> str:
    """Return the step's own `if`, where that is one which `allow` had to accept."""
    allowed = entries_of(control.checker.step.allow) if control.checker.step else []
    own = [one.text for one in located.step.conditions if one.key == "if"] if located else []
    return own[0].strip() if len(own) == 1 and entry("if", own[0]) in allowed else ""


def _step(uses: str, condition: str, inputs: Sequence[str]) -> list[str]:
    """The name tells the audit that an action is the gate, where the repository's name does not."""
    name = [] if "verdict-gate" in uses.partition("@")[0].lower() else ["name: verdict-gate"]
    keys = [*name, f"uses: {uses}", *([f"if: {yaml_string(condition)}"] if condition else []), "with:"]
    return [f"- {keys[0]}", *_indented([*keys[1:], *_nested(inputs)], 2)]


def _where(folder: str, path: str) -> Iterator[str]:
    if folder != ".":
        yield f"working-directory: {yaml_string(folder)}"
    if path != DEFAULT_PATH:
        yield f"manifest: {yaml_string(path)}"


def _own_workflow(found: Survey, uses: str) -> NewWorkflow | None:
    """It has a job for each of the two commands that no workflow runs yet. The manual shows the same text."""
    gates, jobs = found.gate_steps, []
    events = ["on: [pull_request, merge_group]"]
    if not gates.run_the_audit:
        # On a pull request's own branch, the skipped job `compare` would satisfy the required check.
        branch = yaml_string(found.repository.default_branch or "main")
        events = ["on:", "\tpush:", f"\t\tbranches: [{branch}]", "\tpull_request:", "\tmerge_group:"]
        command = "audit" if found.is_red(is_strict=True) else "audit --strict"
        step = _step(uses, "", [f"command: {command}", *_where(found.commands.folder, found.commands.path)])
        jobs += _job("audit", [], [*_checkout(found), *step])
    if not gates.run_compare:
        checkout = _checkout(found, _FETCH_DEPTH)
        condition = [] if gates.run_the_audit else ["if: github.event_name != 'push'"]
        jobs += _job("compare", condition, [*checkout, *_step(uses, "", ["command: compare"])])
    if not jobs:
        return None
    lines = ["name: verdict-gate", *events, "permissions:", "\tcontents: read", "jobs:", *_nested(jobs), ""]
    taken = {name.lower().rpartition(".")[0] for name in found.repository.names_in(WORKFLOWS_FOLDER)}
    names = ("verdict-gate", *(f"verdict-gate-{number + 2}" for number in range(len(taken))))
    return NewWorkflow(f"{next(name for name in names if name not in taken)}.yml", "\n".join(_spaced(lines, found)))


def _job(name: str, keys: Sequence[str], steps: Sequence[str]) -> list[str]:
    return [f"{name}:", *_nested([*keys, "runs-on: ubuntu-latest", "steps:", *_nested(steps)])]


def _checkout(found: Survey, *inputs: str) -> list[str]:
    """A repository that pins its checkout to a commit may require that of every workflow."""
    checkouts = (step.located.step.uses for step in found.all_steps if step.located.step.is_a_checkout)
    uses = next((one for one in checkouts if re.fullmatch(r"[\w/]+@[0-9a-f]{40}", one)), _USUAL_CHECKOUT)
    return [f"- uses: {uses}", *_indented(["with:", *_nested([*inputs, "persist-credentials: false"])], 2)]


def _column_of_dash(located: Located, repository: Repository) -> int:
    lines = split_lines(repository.text(WORKFLOWS_FOLDER, located.workflow.file))[: located.job.steps[0].line]
    dashes = (re.match(r" *(?=-(?:\s|$))", line) for line in reversed(lines[located.job.steps_line :]))
    return min((dash.end() for dash in dashes if dash), default=_USUAL_INDENT)


def _only(own: Sequence[Control], controls: Sequence[Control]) -> Iterator[str]:
    """Use one glob if it picks just these controls, since that will pick their job's later ones too."""
    globs = [re.sub(r"[^\w./-]", "?", control.id) for control in own]
    shared = f"{globs[0].partition('/')[0]}/*"
    if [control for control in controls if name_matches(shared, control.id) and not control.skip] == own:
        yield f"only: {yaml_string(shared)}"
    else:
        yield from ("only: |", *_nested(globs))


def _nested(lines: Sequence[str]) -> list[str]:
    """A tab stands for one level, until `_spaced` replaces it."""
    return [f"\t{line}" for line in lines]


def _spaced(lines: Sequence[str], found: Survey) -> list[str]:
    """Make a level as wide as the repository's workflows do, since its formatter may check that."""
    texts = (found.repository.text(WORKFLOWS_FOLDER, name) for name in found.repository.workflow_files)
    first_jobs = (re.search(r"(?m)^jobs:.*\n(?: *(?:#.*)?\n)*( {2,})\S", text) for text in texts)
    level = next((one[1] for one in first_jobs if one), "  ")
    return [line.replace("\t", level) for line in lines]


def _indented(lines: Sequence[str], spaces: int) -> list[str]:
    return [" " * spaces + line for line in lines]
