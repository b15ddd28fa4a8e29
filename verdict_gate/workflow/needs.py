"""What a step needs from its job and its run. Without one of those values it would run with nothing in its place."""

import re
from collections.abc import Iterator
from functools import lru_cache

from verdict_gate.core.text import quote
from verdict_gate.follow.tool_calls import Followed
from verdict_gate.workflow.contents import follow_job
from verdict_gate.workflow.expressions import (
    FIELD_VARIABLES,
    Contexts,
    NotLookedUp,
    holds_a_secret,
    substitute,
    variables_behind,
)
from verdict_gate.workflow.model import Job, Located, Step, Workflow
from verdict_gate.workflow.repository import Repository

# The shell sets these, or the gate does for every step.
_ALWAYS_THERE = (
    r"GITHUB_(?:ACTIONS|WORKSPACE|OUTPUT|ENV|PATH|STEP_SUMMARY|STATE)|RUNNER_(?:OS|TEMP|DEBUG)|BASH\w*|CI|HOME|PATH|PWD"
    r"|OLDPWD|USER|SHELL|TMPDIR|LANG|IFS|UID|EUID|OSTYPE|RANDOM|SECONDS|PIPESTATUS|LINENO|LASTEXITCODE|REPLY|NF|NR"
)
_CHANGE_FILES = (">", "chmod", "chown", "cp", "find", "ln", "mv", "rm", "rsync", "sed", "tee")

# The job's earlier steps, each with its scripts.
_Earlier = list[tuple[Step, list[str]]]


def what_it_lacks(
    located: Located, contexts: Contexts, followed: Followed, repository: Repository, *, is_own_job: bool
) -> str:
    """Name the first variable that the step is seen to need and does not get here. If none, the result is empty.

    `contexts.env` holds the control's own variables.
    """
    step = located.step
    variables = [text for name, text in step.env.items() if name not in contexts.env]
    own = "\n".join([step.run, step.shell, step.working_directory, *variables])
    needs = _Needs(located, contexts, own, followed)
    if is_own_job:
        lacks = list(needs.fields())
    else:
        steps = located.job.steps[: located.position]
        earlier = [(other, scripts_of(located._replace(step=other), repository)) for other in steps]
        lacks = [*needs.of_the_job(earlier), *needs.fields(), *needs.unset(earlier)]
    return next((f"needs {quote(name)}, which {why}." for name, why in lacks), "")


def variables_without_a_value(located: Located, contexts: Contexts) -> list[str]:
    """List the job's variables that are made from something which the gate does not have."""
    return [name for name, text in located.job_env.items() if name and not _has_a_value(text, contexts)]


def variables_exported_by(step: Step, scripts: list[str]) -> Iterator[tuple[str, str]]:
    """Yield each variable that the step may write to GITHUB_ENV, with the rest of its line."""
    for script in (*scripts, *step.inputs.values()):
        if "GITHUB_ENV" in script:
            yield from re.findall(r"(?<![\w$.-])([A-Za-z_]\w*)(?==|<<)(?=(.*))", script)
        yield from re.findall(r"exportVariable\(['\"](\w+)(?=(.*))", script)


@lru_cache(maxsize=256)
def exported_in(repository: Repository, file: str, job_id: str) -> dict[str, int]:
    """Map each variable that a step of the job may write to GITHUB_ENV to the position of the first that does."""
    workflow, job = repository.job(file, job_id)
    return {
        name: position
        for position, step in reversed(list(enumerate(job.steps)))
        for name, _ in variables_exported_by(step, scripts_of(Located(workflow, job, step), repository))
    }


def scripts_of(located: Located, repository: Repository) -> list[str]:
    """List the step's script, and each that it is seen to start."""
    followed = follow_job(repository, located.workflow.file, located.job.id)[located.position]
    return list(dict.fromkeys([located.step.run, *followed.scripts]))


def reads(text: str, name: str) -> bool:
    return bool(re.search(rf"(?:\$[{{(]?|env[.:]|%|['\"](?={re.escape(name)}['\"])){re.escape(name)}\b", text))


class _Needs:
    """Each method yields variables, each with a clause that says where CI gets it from."""

    def __init__(self, located: Located, contexts: Contexts, own: str, followed: Followed) -> None:
        self._located, self._contexts, self._own = located, contexts, own
        self._text = "\n".join([own, *followed.scripts])
        self._programs = {found.call.words[0] for found in followed.commands} - {"test", "set", "env"}
        changed = (
            word for found in followed.commands if found.call.words[0] in _CHANGE_FILES for word in found.call.words
        )
        self._starts_of_changed_paths = re.findall(r"(?m)^\$\{?(?!UNKNOWN)([A-Za-z_]\w*)\}?/", "\n".join(changed))
        self._given = {*located.step.env, *contexts.env}

    def of_the_job(self, earlier: _Earlier) -> Iterator[tuple[str, str]]:
        for name in variables_without_a_value(self._located, self._contexts):
            if name not in self._contexts.inherited and self._uses(name):
                text = self._located.job_env[name]
                if not holds_a_secret(text):
                    yield name, f"comes from {quote(text)}"
                elif reads(self._text, name):  # A tool that could use a token, such as `UV_TOKEN`, rarely needs it.
                    yield name, "is a secret"
        for step, scripts in earlier:
            for name, _ in variables_exported_by(step, scripts):
                if self._uses(name) and not re.fullmatch(_ALWAYS_THERE, name) and not _is_assigned(name, self._own):
                    yield name, f"the step {quote(step.label)} sets"

    def fields(self) -> Iterator[tuple[str, str]]:
        for name in (*variables_behind(self._own), *_read_without_a_default(self._text)):
            if name in FIELD_VARIABLES and self._is_unset(name):
                yield name, "only a run of the workflow has"

    def unset(self, earlier: _Earlier) -> Iterator[tuple[str, str]]:
        """An action may set any variable. Even where none can have, an empty start of a path is a danger."""
        # A file that the script reads in may set any variable too.
        loads_some = re.search(r"(?m)(?:^|[;&|(]) *(?:source|\.|eval) (?!\S*/activate\b)", self._own)
        may_be_set = not loads_some and any(_may_set_variables(step, scripts) for step, scripts in earlier)
        read = (name for name in _read_without_a_default(self._own) if not _extends(name, self._own))
        names = [name for name in read if may_be_set or re.search(rf"\$\{{?{name}\}}?\"?/", self._own)]
        for name in (*names, *self._starts_of_changed_paths):
            if self._is_unset(name) and not _is_assigned(name, self._text):
                yield name, "only an earlier step or the runner can have set"
        for name in variables_behind(self._own):
            if self._is_unset(name):
                yield name, "only an earlier step can have set"

    def _uses(self, name: str) -> bool:
        """A program reads its own variables without their being named, as tox does TOXENV."""
        is_a_programs = any(len(program) > 1 and name.startswith(program.upper()) for program in self._programs)
        return name not in self._given and (is_a_programs or reads(self._text, name))

    def _is_unset(self, name: str) -> bool:
        is_defined = name in self._given or name in self._located.job_env or name in self._contexts.inherited
        return not is_defined and not re.fullmatch(_ALWAYS_THERE, name)


def _has_a_value(text: str, contexts: Contexts) -> bool:
    try:
        substitute(text, contexts)
    except NotLookedUp:
        return False
    return all(name in contexts.inherited or re.fullmatch(_ALWAYS_THERE, name) for name in variables_behind(text))


def _may_set_variables(step: Step, scripts: list[str]) -> bool:
    if step.uses:
        return not step.is_a_checkout
    return any("GITHUB_ENV" in script for script in scripts)


def _read_without_a_default(script: str) -> Iterator[str]:
    """Yield the variables that a script reads, but neither sets nor tests for being empty."""
    for names in re.findall(
        r"\$(?:([A-Z_][A-Z\d_]+)\b|\{([A-Z_][A-Z\d_]+)(?:\}|[#%/^,]|:\d)|env:([A-Z_][A-Z\d_]+))", script
    ):
        name = "".join(names)
        if not _is_assigned(name, script) and not re.search(rf"-[nz] +\"?\$\{{?{name}\b", script):
            yield name


def _extends(name: str, script: str) -> bool:
    """Whether it adds to a list of paths, as in `PYTHONPATH=$PYTHONPATH:src`, which may well begin empty."""
    return bool(re.search(rf"\b{name}=(?:\S*:\$\{{?{name}\b|\S*\$\{{?{name}\}}?:)", script))


def _is_assigned(name: str, script: str) -> bool:
    """Whether the script gives it a value of its own. `NAME=$NAME:more` builds on the one that it was given."""
    assigned = rf"(?<![\w$-]){name}(?:\+?=| += )(?!\S*\$\{{?{name}\b(?!:?[-=]))(?!\S*\$\{{\{{ *env\.{name}\b)"
    return bool(re.search(rf"{assigned}|\b(?:for|(?:read|readarray|mapfile)(?: -\w+)*(?: \w+)*) {name}\b", script))


def secret_names(workflow: Workflow, job: Job, repository: Repository) -> set[str]:
    """A step that has a secret may pass it on in any form, so all that it exports counts, except for plain text."""
    names = {name for name, text in (*workflow.env.items(), *job.env.items()) if holds_a_secret(text)}
    for step in job.steps:
        names |= {name for name, text in step.env.items() if _has_one(text, names)}
        scripts = scripts_of(Located(workflow, job, step), repository)
        masks = any("::add-mask::" in script for script in scripts)
        texts = (*scripts, *step.env.values(), *step.inputs.values())
        if masks or any(_has_one(text, names) for text in texts):
            exported = variables_exported_by(step, scripts)
            names |= {name for name, rest in exported if not re.match(r"""=[\w./:-]*["']? *(?:>>|\||$)""", rest)}
    return names


def _has_one(text: str, names: set[str]) -> bool:
    return holds_a_secret(text) or any(reads(text, name) for name in names)
