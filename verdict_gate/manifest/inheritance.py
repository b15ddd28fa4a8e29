"""How a control gets its checker: from a built-in, through the tables that extend it, to the control's own keys."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from verdict_gate.core.command import Command
from verdict_gate.core.spec import Checker, JunitHabits, KeyPath
from verdict_gate.core.text import quote, suggestion_or_list
from verdict_gate.manifest.keys import CHECKER_KEYS
from verdict_gate.manifest.values import Invalid, defaults, table
from verdict_gate.reports.formats import FORMATS
from verdict_gate.tools.catalog import as_fields, built_in_file, built_in_names

Settings = Mapping[str, Any]  # Keys with their parsed values.

DEFAULTS = defaults(CHECKER_KEYS)
REPLACED_BY_STEP = ("run", "prefix", "args", "cwd", "shell")
_NO_CHECKER_KEYS = ("tool", "sweep", "junit")


class Layer(NamedTuple):
    """The keys that one table sets. In a sequence of layers, the one nearest to the control comes last."""

    settings: Settings
    origin: KeyPath = ()  # Where the table stands in the manifest. It is empty for a built-in.
    built_in: str = ""  # Its name, if it is a built-in.


def layers_of(name: str, tables: Mapping[str, Settings]) -> list[Layer]:
    """Follow `extends` from the checker with this name. The user's table hides a built-in of the same name."""
    chain: list[str] = []
    layers: list[Layer] = []
    # A table that extends its own name means the built-in.
    while name in tables and chain[-1:] != [name]:
        if name in chain:
            circle = " extends ".join(map(quote, [*chain, name]))
            raise Invalid(f"leads in a circle: {circle}. Remove one `extends`.")
        chain.append(name)
        layers.insert(0, Layer(tables[name], ("checker", name)))
        if "extends" not in tables[name]:
            return layers
        name = tables[name]["extends"]
    if name not in built_in_names():
        known = [*(other for other in tables if other not in chain), *built_in_names()]
        raise Invalid(f"names an unknown checker, {quote(name)}. {suggestion_or_list(name, known)}")
    return [Layer(built_in_settings(name), built_in=name), *layers]


@cache
def built_in_settings(name: str) -> Settings:
    """Parse the checker keys of the built-in with this name."""
    file = built_in_file(name)
    junit = file.get("junit", {})
    settings: Settings = table(CHECKER_KEYS).parse({key: file[key] for key in file if key not in _NO_CHECKER_KEYS})
    return {
        **settings,
        "junit": JunitHabits(tuple(junit.get("lists-empty-files", ())), junit.get("blames-tests-for-hooks", False)),
    }


def merge(layers: Sequence[Layer]) -> dict[str, Any]:
    """Give each checker key its value. A nearer value replaces a farther one whole, except that `env` merges."""
    settings, layers = dict(DEFAULTS), _with_one_command(layers)
    format_layer = _nearest_with("format", layers)
    if format_layer and format_layer.settings["format"].is_console:
        layers = _with_one_command(list(map(_for_console, layers)))
    for layer in layers:
        settings = {**settings, **layer.settings, "env": settings["env"] | layer.settings.get("env", {})}
    for key in _inherited_from_other_formats(layers):
        if key not in settings["format"].keys or key in settings["format"].not_inherited:
            settings[key] = DEFAULTS[key]
    run_layer, path_layer = (_nearest_with(key, layers) for key in ("run", "python-path"))
    is_built_in_path = path_layer and path_layer.built_in
    return settings | {
        "python-path": () if is_built_in_path else settings["python-path"],
        "usual_python_path": settings["python-path"] if is_built_in_path else (),
        "has_built_in_command": bool(run_layer and run_layer.built_in),
        "junit": settings.get("junit", JunitHabits()),
        "step": settings.get("step"),
        "built_in": layers[0].built_in,
    }


def to_checker(settings: Settings) -> Checker:
    """Build the record from merged settings, which must include `run`."""
    fields = as_fields(settings)
    fields["env"] = tuple(settings["env"].items())
    command = Command(*(fields[name] for name in Command._fields if name != "step_env"))
    return Checker(command, *(fields[name] for name in Checker._fields[1:]))


def _with_one_command(layers: Sequence[Layer]) -> Sequence[Layer]:
    """Let the nearer of `run` and `step` win. A step also makes `console` the format, unless the user names one."""
    nearest = max((index for index, layer in enumerate(layers) if {"run", "step"} & layer.settings.keys()), default=0)
    own = layers[nearest].settings
    dropped = REPLACED_BY_STEP if "step" in own else ("step",)
    farther = [
        layer._replace(settings={key: layer.settings[key] for key in layer.settings if key not in dropped})
        for layer in layers[:nearest]
    ]
    if "step" in own:
        names_a_format = any("format" in layer.settings for layer in layers if not layer.built_in)
        own = {"run": "", **own} if names_a_format else {"run": "", "format": FORMATS["console"], **own}
    return [*farther, layers[nearest]._replace(settings=own), *layers[nearest + 1 :]]


def _for_console(layer: Layer) -> Layer:
    """Apply the layer's `console` table. Its `run` may be a wrapper, to which a farther `args` would mean nothing."""
    settings = {**layer.settings, **layer.settings.get("console", {})}
    return layer._replace(settings={"args": (), **settings} if "run" in settings else settings)


def _nearest_with(key: str, layers: Sequence[Layer]) -> Layer | None:
    return next((layer for layer in reversed(layers) if key in layer.settings), None)


def _inherited_from_other_formats(layers: Sequence[Layer]) -> set[str]:
    """List the keys of each format that a nearer layer replaced, except those that have been set again since."""
    keys: set[str] = set()
    current_format = DEFAULTS["format"]
    for layer in layers:
        if layer.settings.get("format", current_format) != current_format:
            keys.update(current_format.keys)
            current_format = layer.settings["format"]
        keys.difference_update(layer.settings)
    return keys
