"""A command's real program, behind its path and behind launchers such as `uv run`, `npx` and `python -m`."""

import re
from functools import lru_cache

from verdict_gate.workflow.knowledge import catalog

VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?[-=]([^{}]*))?\})")
# A flag, a duration, an expression that could not be looked up, or a flake of nix.
_NO_PROGRAM = r"-|\d[\d.]*[smh]?$|\$UNKNOWN$|\.#"
_MOST_PYTHON_FLAGS = 5


@lru_cache(maxsize=1024)
def program_name(path: str) -> str:
    """Make `pytest` of `.venv/bin/pytest.exe`, `${PREFIX}pytest`, `pytest@8` or `$PYTEST`."""
    name = re.split(r"[/\\]", re.sub(r"(?<=\w)(?:/v\d+)?(?:@|==)[^/]*$", "", path))[-1]
    if variable := VARIABLE.match(name):
        name = name[variable.end() :] or (variable[1] or variable[2]).lower().replace("_", "-")
    name = re.sub(r"\.(?:exe|cmd|bat)$", "", name)
    return re.sub(r"^(python|pip|py|pypy)[\d.]*t?$", lambda found: "pip" if found[1] == "pip" else "python", name)


def launched_command(words: list[str]) -> list[str] | None:
    """Return the command that a launcher starts. The result is None if this is no launcher."""
    program = words[0]
    if (program == "python" or program.startswith("$")) and "-m" in words[1 : 1 + _MOST_PYTHON_FLAGS]:
        flag = words.index("-m")
        return None if any(word.endswith(".py") for word in words[:flag]) else words[flag + 1 :]
    if program == "find":
        return next((words[index + 1 :] for index, word in enumerate(words) if word in ("-exec", "-execdir")), None)
    if words[:2] == ["command", "-v"]:
        return []
    if program in ("docker", "podman") and "run" in words[1:3]:  # An image is often named after its tool.
        tails = ([program_name(words[index]).partition(":")[0], *words[index + 1 :]] for index in range(2, len(words)))
        return next(filter(catalog().checks.names_for, tails), None)
    for launcher in catalog().launchers.get(program, ()):
        rest = words
        for word in launcher:
            if rest[:1] != [word]:
                break
            rest = _after_flags(rest[1:])
        else:
            return rest
    return None


def _after_flags(words: list[str]) -> list[str]:
    position = 0
    while position < len(words) and re.match(_NO_PROGRAM, words[position]):
        position += 1 + (words[position] in catalog().value_flags)
    return words[position:]
