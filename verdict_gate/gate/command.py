"""A checker's exact command and environment."""

import os
import re
import sys
from collections.abc import Callable, Mapping

from verdict_gate.core.spec import Checker
from verdict_gate.core.text import shell_words

_PLACEHOLDER = re.compile(r"(?<!\$)\{(report|root|args)\}")


def fill(text: str, places: Mapping[str, str]) -> str:
    """One pass, so that a value which looks like a placeholder stays as it is."""
    return _PLACEHOLDER.sub(lambda found: places.get(found[1], found[0]), text) if "{" in text else text


def command(checker: Checker, places: Mapping[str, str], clean: Callable[[str], str] = str) -> str | tuple[str, ...]:
    """`clean` sees each piece before it is quoted."""
    args = [clean(fill(word, places)) for word in checker.args]
    if isinstance(checker.run, str):
        quoted = {name: shell_words(value) for name, value in places.items()}
        return fill(clean(checker.run), quoted | {"args": shell_words(*args)})
    run = checker.run if "{args}" in checker.run else (*checker.run, "{args}")
    words: list[str] = []
    for word in (*checker.prefix, *run):
        words += args if word == "{args}" else [clean(fill(word, places))]
    return tuple(words)


def shown(checker: Checker, root: str, redact: Callable[[str], str]) -> str:
    """The command for a person to paste. Of the environment it gives the names only."""
    filled = command(checker, {"report": "verdict-report.out", "root": root}, redact)
    text = filled.strip() if isinstance(filled, str) else shell_words(*filled)
    if checker.cwd != ".":
        text = f"cd {shell_words(redact(checker.cwd))} && {text}"
    return f"# with {', '.join(checker.env)} set\n{text}" if checker.env else text


def with_python_path(env: dict[str, str], folders: list[str]) -> dict[str, str]:
    """PYTHONPATH outranks an editable install, which would lead back to the user's unplanted files."""
    usable = [os.path.normpath(folder) for folder in folders if os.path.isdir(folder) and not _shadows_python(folder)]
    if not usable:
        return env
    return env | {"PYTHONPATH": os.pathsep.join(filter(None, [*usable, env.get("PYTHONPATH")]))}


def _shadows_python(folder: str) -> bool:
    """It outranks the standard library too, so a `src/types.py` would break the checker itself."""
    return any(
        name.removesuffix(".py") in sys.stdlib_module_names
        and (name.endswith(".py") or os.path.exists(os.path.join(folder, name, "__init__.py")))
        for name in os.listdir(folder)
    )
