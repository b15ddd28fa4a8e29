"""How a control gets its checker: from a built-in, through the tables that extend it, to the control's own keys."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from verdict_gate.core.command import Command, has_placeholder
from verdict_gate.core.spec import Checker, KeyPath
from verdict_gate.core.text import quote, suggestion_or_list
from verdict_gate.manifest.built_in import built_in_names, built_in_settings
from verdict_gate.manifest.keys import CHECKER_KEYS
from verdict_gate.manifest.values import Invalid, defaults
from verdict_gate.reports.sources import STREAM_REPORTS

Settings = Mapping[str, Any]  # Keys with their parsed values.

DEFAULTS = defaults(CHECKER_KEYS)
_KEY_BY_FIELD = {name.replace("-", "_"): name for name in CHECKER_KEYS}


class Layer(NamedTuple):
    """The keys that one table sets. In a sequence of layers, the one nearest to the control comes last."""

    settings: Settings
    origin: KeyPath = ()  # Where the table stands in the manifest. It is empty for a built-in.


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
    return [Layer(built_in_settings(name)), *layers]


def merge(layers: Sequence[Layer]) -> dict[str, Any]:
    """Give each checker key its value. A nearer value replaces a farther one whole, except that `env` merges."""
    settings = dict(DEFAULTS)
    of_earlier_formats: set[str] = set()
    set_after_report: set[str] = set()
    for layer in layers:
        own = layer.settings
        if "format" in own:
            of_earlier_formats.update(settings["format"].keys)
        of_earlier_formats.difference_update(own)
        set_after_report = set() if "report" in own else set_after_report | own.keys()
        settings = {**settings, **own, "env": settings["env"] | own.get("env", {})}

    # A new format drops the inherited keys that only the old one takes.
    for key in of_earlier_formats.difference(settings["format"].keys):
        settings[key] = DEFAULTS[key]
    # A nearer command that writes to `{report}` no longer reports on the inherited stream.
    if settings["report"] in STREAM_REPORTS and any(_names_report(key, settings[key]) for key in set_after_report):
        settings["report"] = DEFAULTS["report"]
    return settings


def to_checker(settings: Settings) -> Checker:
    """Build the record from merged settings, which must include `run`."""
    fields = {field: settings[key] for field, key in _KEY_BY_FIELD.items()}
    fields["env"] = tuple(settings["env"].items())
    command = Command(**{field: fields.pop(field) for field in Command._fields})
    return Checker(command, **fields)


def _names_report(key: str, value: Any) -> bool:
    """Whether this key is part of the command, and holds the placeholder `{report}`."""
    if key not in ("run", "prefix", "args", "env"):
        return False
    texts = [value] if isinstance(value, str) else value.values() if key == "env" else value
    return any(has_placeholder(text, "report") for text in texts)
