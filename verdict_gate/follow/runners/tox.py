"""The commands of the environments that tox would run."""

import configparser
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any

from verdict_gate.follow.files import Files
from verdict_gate.follow.runners.task import Task, as_list, parse_arguments, table_at

_CHOOSING = ("-e", "-f", "-m")
_OTHER_VALUE_FLAGS = ("-c", "--conf", "--installpkg", "--workdir", "--override", "-x", "--result-json", "--skip-env")
VARIABLES = ("TOXENV", "TOX_SKIP_ENV")
_RUNS_NOTHING = ("--notest", "-n", "-l", "-a", "--showconfig", "--version", "--devenv")
_OWN_COMMANDS = ("list", "l", "config", "c", "devenv", "d", "depends", "de", "exec", "e")
_COMMAND_KEYS = ("commands_pre", "commands", "commands_post")
_MOST_NAMES = 200

# The base's settings are under the name "", and each environment's own are under its name.
_Environments = dict[str, dict[str, Any]]


def tasks(words: Sequence[str], folder: str, files: Files) -> list[Task] | None:
    arguments = parse_arguments(words, (*_CHOOSING, *_OTHER_VALUE_FLAGS))
    if arguments.has(*_RUNS_NOTHING) or set(arguments.names[:1]) & set(_OWN_COMMANDS):
        return []
    listed, environments = _configuration(arguments.values("-c", "--conf"), folder, files)
    if not environments:
        return None
    chosen = _expand_names(",".join(arguments.values("-e")))
    filters = _expand_names(",".join(map(_known_factors, arguments.values("-f"))))
    chosen += [name for name in (*listed, *environments) if any(_applies(factors, name) for factors in filters)]
    for label in arguments.values("-m"):
        chosen += [name for name, own in environments.items() if label in str(own.get("labels", ""))]
    found = []
    for name in _not_skipped(listed if "ALL" in chosen else chosen or listed or [""], arguments.values("--skip-env")):
        settings = {**environments.get("", {}), **environments.get(name, {})}
        is_ignored = str(settings.get("ignore_outcome")).lower() == "true"
        for line in (line for key in _COMMAND_KEYS for line in _lines(settings.get(key), name, environments)):
            script = _substituted(line.lstrip("-! "), arguments.rest)
            hidden_by = (
                "tox has `ignore_outcome`"
                if is_ignored
                else "its line for tox begins with `-`"
                if line.startswith("-")
                else ""
            )
            found.append(Task(script, folder, hidden_by=hidden_by, has_own_environment=True))
    return list(dict.fromkeys(found))


def _known_factors(factors: str) -> str:
    """A variable that is not known may be any factor, so `${PYTHON}-tests` picks each environment with `tests`."""
    return "-".join(factor for factor in factors.split("-") if "$" not in factor)


def _not_skipped(names: list[str], regexes: Sequence[str]) -> list[str]:
    """The last regular expression counts. If it is broken, or holds an unknown variable, any environment may run."""
    if (regex := "".join(regexes[-1:])) and not re.search(r"\$[\w({]", regex):
        with suppress(re.error):
            return [name for name in names if not re.match(regex, name)]
    return names


def chooses_its_environments(words: Sequence[str]) -> bool:
    return any(word.startswith(_CHOOSING) for word in words)


def flags_for(variables: Mapping[str, str], words: Sequence[str]) -> Iterator[str]:
    """Yield what its variables say, as flags that go before these words."""
    chosen, skipped = map(variables.get, VARIABLES)
    yield from ("-e", chosen) if chosen and not chooses_its_environments(words) else ()
    yield from ("--skip-env", skipped) if skipped else ()


def environments_by_python(folder: str, files: Files) -> dict[str, list[str]]:
    """Read which environments the plugins tox-gh-actions and tox-gh choose for each Python, such as `pypy-3.10`."""
    texts = (files.text(folder, name) for name in ("tox.ini", "setup.cfg"))
    return next(filter(None, map(_by_python, texts)), {})


@lru_cache(maxsize=16)
def _by_python(text: str) -> dict[str, list[str]]:
    parser, listed = _parsed(text), _ini_configuration(text)[0]

    def lines_of(section: str) -> Iterator[tuple[str, list[str]]]:
        found = re.findall(r"(?m)^([\w.-]+) *[:=](.*)", parser.get(section, "python", fallback=""))
        return ((python, _expand_names(names)) for python, names in found)

    if "gh-actions:env" in parser:  # Variables have a say too.
        return {}
    # tox-gh-actions names factors, which pick from the list. tox-gh names whole environments.
    return dict(lines_of("gh")) | {
        python: [name for name in listed if any(_applies(factor, name) for factor in factors)]
        for python, factors in lines_of("gh-actions")
    }


def _configuration(named: list[str], folder: str, files: Files) -> tuple[list[str], _Environments]:
    """Return the environments that run by default, and the settings of all."""
    for name in named or ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml"):
        text = files.text(folder, name)
        if name.endswith(".toml"):
            whole = files.toml(folder, name)
            table = table_at(whole, "tool", "tox") if name.endswith("pyproject.toml") else whole
            text = str(table.get("legacy_tox_ini", ""))
            if table and not text:
                own = {key: table_at(table, "env", key) for key in table_at(table, "env")}
                listed = as_list(table.get("env_list", table.get("envlist")))
                return [key for key in listed if isinstance(key, str)], {"": table_at(table, "env_run_base"), **own}
        if (found := _ini_configuration(text))[1]:
            return found
    return [], {}


@lru_cache(maxsize=16)
def _ini_configuration(text: str) -> tuple[list[str], _Environments]:
    parser = _parsed(text)
    core = next((parser[name] for name in ("tox", "tox:tox") if name in parser), parser["DEFAULT"])
    environments = {
        name: dict(parser[section])
        for section in parser.sections()
        if section.partition(":")[0] == "testenv"
        for name in _expand_names(section.partition(":")[2]) or [""]
    }
    return _expand_names(core.get("env_list", core.get("envlist", ""))), environments


def _parsed(text: str) -> configparser.ConfigParser:
    """A broken file has no sections. tox itself will say what is wrong with it."""
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
    except configparser.Error:
        parser.clear()
    return parser


def _expand_names(text: str) -> list[str]:
    """Split a list such as `py{39,311-313}, lint`."""
    names = re.findall(r"(?:\{[^{}]*\}|[^,\s{}])+", text)
    while len(names) < _MOST_NAMES and (braced := next((name for name in names if "{" in name), "")):
        before, choices, after = re.split(r"\{([^{}]*)\}", braced, maxsplit=1)
        position = names.index(braced)
        names[position : position + 1] = [before + choice + after for choice in _choices(choices)]
    return names


def _choices(text: str) -> Iterator[str]:
    """A range may also count down."""
    for choice in map(str.strip, text.split(",")):
        if ends := re.fullmatch(r"(\d{1,3})-(\d{1,3})", choice):
            low, high = sorted(map(int, ends.groups()))
            yield from map(str, range(low, high + 1))
        else:
            yield choice


def _lines(commands: Any, name: str, environments: _Environments) -> Iterator[str]:
    if not isinstance(commands, str):
        yield from (" ".join(map(_word, command)) for command in as_list(commands) if isinstance(command, list))
        return
    shared = r"\{\[testenv:?([^\]]*)\](\w+)\}"
    text = re.sub(shared, lambda found: str(environments.get(found[1], {}).get(found[2], "")), commands)
    for line in re.sub(r"\\\n", " ", text).split("\n"):
        conditional = re.match(r"([\w.,!{} -]+): +(.*)", line)
        if conditional and " " not in re.sub(r", +", ",", conditional[1]):
            line = conditional[2] if any(_applies(factors, name) for factors in _expand_names(conditional[1])) else ""
        if line.strip():
            yield line.strip()


def _word(word: Any) -> str:
    return shlex.quote(word) if isinstance(word, str) else "{posargs}"


def _applies(factors: str, name: str) -> bool:
    return all((factor.lstrip("!") in name.split("-")) != factor.startswith("!") for factor in factors.split("-"))


def _substituted(line: str, given: list[str]) -> str:
    line = re.sub(r"\{env_?python\}", "python", line)
    line = re.sub(r"\{(?:toxinidir|tox_root)\}", ".", line)
    line = re.sub(r"\{env:\w+:([^{}]*)\}", r"\1", line)
    return re.sub(r"\{posargs:?([^{}]*)\}", lambda found: shlex.join(given) or found[1], line)
