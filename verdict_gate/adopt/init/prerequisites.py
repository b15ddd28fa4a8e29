"""What a step needs from the rest of its workflow. `init` can't supply that, so it does not run such a step."""

import re
from collections.abc import Iterator, Mapping, Sequence

from verdict_gate.adopt.checks import SeenStep
from verdict_gate.core.text import quote
from verdict_gate.workflow.contents import Contents, action_name
from verdict_gate.workflow.expressions import EXPRESSION, Contexts, NotLookedUp, holds_a_secret, substitute
from verdict_gate.workflow.knowledge import knowledge
from verdict_gate.workflow.matrix import Leg
from verdict_gate.workflow.model import Located

_ONLY_IN_ITS_JOB = "Remove `skip` to let the gate's step in that job try it."
_EVERY_SHELL_HAS = (
    r"GITHUB_\w+|RUNNER_\w+|BASH\w*|CI|HOME|PATH|PWD|OLDPWD|USER|SHELL|TMPDIR|LANG|IFS|UID|EUID|OSTYPE|RANDOM|SECONDS"
    r"|PIPESTATUS|LINENO|LASTEXITCODE|REPLY|NF|NR"
)


def what_it_needs(
    located: Located, leg: Leg, contents: Contents, earlier: Sequence[SeenStep], inherited: Mapping[str, str]
) -> Iterator[str]:
    """Yield a reason for each secret, artifact and earlier step's variable that the step is seen to need."""
    step = located.step
    own = "\n".join([step.run, step.working_directory, *step.env.values()])
    text = "\n".join([own, *_scripts(contents)])
    for name, value in located.job_env.items():
        if name and name not in step.env and _reads(text, name) and not _can_be_looked_up(value, leg):
            what = "is a secret" if holds_a_secret(value) else f"comes from {quote(value)}"
            yield f"The step needs {quote(name)}, which {what}. {_ONLY_IN_ITS_JOB}"
    for other in earlier:
        label = quote(other.located.step.label)
        if _downloads_an_artifact(other):
            advice = "Name its files in `workspace.copy`, and remove `skip`."
            yield f"The step comes after {label}, which downloads an artifact. {advice}"
        for name in _variables_written_by(other):
            if name not in step.env and (_reads(text, name) or _configures_a_program(name, contents)):
                yield f"The step needs {quote(name)}, which the step {label} sets. {_ONLY_IN_ITS_JOB}"
    if any(map(_may_set_variables, earlier)):
        for name in _variables_without_default(own):
            if name not in (*step.env, *located.job_env, *inherited) and not _is_assigned(name, own):
                yield f"The step needs {quote(name)}, which only an earlier step can have set. {_ONLY_IN_ITS_JOB}"


def _scripts(contents: Contents) -> list[str]:
    return list(dict.fromkeys(found.task.script for found in contents.commands))


def _reads(text: str, name: str) -> bool:
    return bool(re.search(rf"(?:\$[{{(]?|env[.:]|%|['\"](?={re.escape(name)}['\"])){re.escape(name)}\b", text))


def _can_be_looked_up(value: str, leg: Leg) -> bool:
    try:
        substitute(value, Contexts(leg, True, {}, {}))
    except NotLookedUp:
        return False
    return True


def _downloads_an_artifact(seen: SeenStep) -> bool:
    by_action = knowledge().artifact_actions.search(action_name(seen.located.step))
    return bool(by_action) or any(found.call.words[:3] == ("gh", "run", "download") for found in seen.contents.commands)


def _variables_written_by(seen: SeenStep) -> Iterator[str]:
    for script in (seen.located.step.run, *_scripts(seen.contents), *seen.located.step.inputs.values()):
        if "GITHUB_ENV" in script:
            yield from re.findall(r"(?<![\w$.-])([A-Za-z_]\w*)(?:=|<<)", script)
        yield from re.findall(r"exportVariable\(['\"](\w+)", script)


def _configures_a_program(name: str, contents: Contents) -> bool:
    """A program reads its own variables without their being named, as tox does TOXENV."""
    programs = {found.call.words[0] for found in contents.commands} - {"test", "set", "env"}
    return any(len(program) > 1 and name.startswith(program.upper()) for program in programs)


def _may_set_variables(seen: SeenStep) -> bool:
    step = seen.located.step
    if step.uses:
        return action_name(step) != "actions/checkout"
    return any("GITHUB_ENV" in script for script in (step.run, *_scripts(seen.contents)))


def _variables_without_default(script: str) -> Iterator[str]:
    names = re.findall(r"\$([A-Z_][A-Z\d_]+)\b", script) + re.findall(r"\$\{([A-Z_][A-Z\d_]+)\}", script)
    names += [name for found in EXPRESSION.finditer(script) for name in re.findall(r"\benv\.(\w+)", found[1])]
    return (name for name in names if not re.fullmatch(_EVERY_SHELL_HAS, name))


def _is_assigned(name: str, script: str) -> bool:
    return bool(re.search(rf"\b{name}\s*\+?=|\b(?:for|read(?: -\w+)*(?: \w+)*) {name}\b", script))
