"""From a parsed document to controls, gathering every problem on the way."""

from collections.abc import Iterable, Mapping
from typing import Any

from verdict_gate.core.spec import Control, Expect, KeyPath, Probe, ProbeKind, WorkspaceSettings
from verdict_gate.core.text import quote, suggestion_or_list
from verdict_gate.manifest import keys
from verdict_gate.manifest.inheritance import Layer, Settings, layers_of, merge, to_checker
from verdict_gate.manifest.keys import PROBE_KEYS
from verdict_gate.manifest.rules import contradictions, has_effect
from verdict_gate.manifest.stock import with_sweep
from verdict_gate.manifest.values import Invalid, KeyProblem, Keys, check_table, defaults
from verdict_gate.tools.catalog import built_in_names


def build(document: object) -> tuple[tuple[Control, ...], WorkspaceSettings, list[KeyProblem]]:
    """Return the controls, the workspace's settings and the warnings. Raise Invalid with all problems at once."""
    builder = _Builder()
    top, _ = builder.check(document, keys.TOP_KEYS, ())
    builder.add_checkers(top.get("checker", {}))
    for index, entry in enumerate(top.get("control", [])):
        builder.add_control(entry, ("control", index))
    for index, entry in enumerate(top.get("probe", [])):
        builder.add_probe(entry, ("probe", index))
    if builder.problems:
        raise Invalid(*builder.problems)
    if not builder.controls:
        raise Invalid("has no controls. Add a `[[control]]` or a `[[probe]]`.")
    return tuple(builder.controls), WorkspaceSettings(**top.get("workspace", {})), builder.warnings()


class _Builder:
    """Goes on after a problem, but leaves out the rules that the same bad value would break a second time."""

    def __init__(self) -> None:
        self.controls: list[Control] = []
        self.problems: list[KeyProblem] = []
        self._tables: dict[str, Settings] = {}
        self._bad_tables: set[str] = set()
        self._ids: set[str] = set()
        # For each key that only some controls use, by its path: whether any control that has it is one of those.
        self._has_effect: dict[KeyPath, bool] = {}

    def check(self, entry: object, known: Keys, origin: KeyPath) -> tuple[dict[str, Any], bool]:
        """Record the problems of one table. Return its valid keys, and whether all were valid."""
        given, problems = check_table(entry, known)
        self._report(problems, origin)
        return given, not problems

    def add_checkers(self, tables: Mapping[str, object]) -> None:
        for name, table in tables.items():
            self._tables[name], is_valid = self.check(table, keys.CHECKER_TABLE_KEYS, ("checker", name))
            if not is_valid:
                self._bad_tables.add(name)
        for name in tables:
            try:
                layers = layers_of(name, self._tables)
            except Invalid as invalid:
                self._report(invalid.problems, ("checker", name, "extends"))
                self._bad_tables.add(name)
            else:
                if any(layer.settings.get("extends") in self._bad_tables for layer in layers):
                    self._bad_tables.add(name)

    def add_control(self, entry: object, origin: KeyPath) -> None:
        written = entry if isinstance(entry, dict) else {}
        known = keys.CONTROL_KEYS | {name: key for name, key in keys.MISPLACED_KEYS.items() if name in written}
        if "skip" not in written:
            known["expect"] = known["expect"]._replace(required=True)
        given, is_valid = self.check(entry, known, origin)
        if "id" in given:
            self._claim_id(given["id"], origin)
        name = given.get("checker", "")
        if name in self._bad_tables:
            return
        try:
            layers = [*(layers_of(name, self._tables) if name else []), Layer(given, origin)]
        except Invalid as invalid:
            self._report(invalid.problems, (*origin, "checker"))
            return
        if not is_valid:
            return
        settings = merge(layers)
        if "run" not in settings:
            self.problems.append(KeyProblem((*origin, "run"), _why_run_is_missing(name)))
            return
        own = {key: given[key] for key in ("description", "skip", "plant", "commit", "finding") if key in given}
        if settings["format"].is_console or settings["step"] or "sweep" in given:
            own.setdefault("commit", True)
        control = Control(
            given["id"], given.get("expect", Expect.DETECTED), to_checker(settings), name, origin=origin, **own
        )
        if "sweep" in given:
            try:
                control = with_sweep(control, given["sweep"])
            except Invalid as invalid:
                self._report(invalid.problems, origin)
                return
        for problem in contradictions(control, settings):
            if "expect" not in given and problem.path == ("finding",):  # It only holds a place, and has no fault yet.
                continue
            tables = (layer.origin for layer in reversed(layers) if layer.origin and problem.path[0] in layer.settings)
            self._report([problem], next(tables, origin))
        self._note_effects(control, layers)
        self.controls.append(control)

    def add_probe(self, entry: object, origin: KeyPath) -> None:
        given, is_valid = self.check(entry, keys.PROBE_KEYS, origin)
        if not is_valid:
            return
        try:
            controls = probe_controls(given, origin)
        except Invalid as invalid:
            self._report(invalid.problems, origin)
            return
        for control in controls:
            self._claim_id(control.id, origin)
        self.controls += controls

    def warnings(self) -> list[KeyProblem]:
        """Warn of each key that has no effect on any control that has it."""
        return [
            KeyProblem(
                path, f"has no effect. It applies only to {keys.CONTROL_KEYS[str(path[-1])].applies_to}. Remove it."
            )
            for path, is_used in self._has_effect.items()
            if not is_used
        ]

    def _note_effects(self, control: Control, layers: list[Layer]) -> None:
        for layer in layers:
            for name in layer.settings:
                key, path = keys.CONTROL_KEYS.get(name), (*layer.origin, name)
                if layer.origin and key and key.applies_to:
                    self._has_effect[path] = self._has_effect.get(path) or has_effect(key, control)

    def _claim_id(self, control_id: str, origin: KeyPath) -> None:
        if control_id in self._ids:
            message = f"is a duplicate, as another control is named {quote(control_id)}. Rename one of them."
            self.problems.append(KeyProblem((*origin, "id"), message))
        self._ids.add(control_id)

    def _report(self, problems: Iterable[KeyProblem], origin: KeyPath) -> None:
        self.problems += [problem.under(*origin) for problem in problems]


def _why_run_is_missing(checker_name: str) -> str:
    if checker_name in built_in_names():
        return (
            f"is missing, because your table `[checker.{checker_name}]` hides the built-in. "
            f'To build on the built-in, add `extends = "{checker_name}"` to that table.'
        )
    return "is missing. Give the command here, or a `step`, or name a `checker` that has one."


def probe_controls(given: Settings, origin: KeyPath = (), *, waived: bool = False) -> list[Control]:
    """Make one control for each probe, named `ID/PROBE`. `given` holds the parsed keys of a `[[probe]]` table."""
    settings = {**defaults(PROBE_KEYS), **given}
    probes = {str(kind): Probe(kind, settings["help"], waived=waived) for kind in ProbeKind}
    if flags := settings.get("flags"):
        missing_value = probes.pop(ProbeKind.MISSING_VALUE)
        probes |= {f"{missing_value.kind}/{flag}": missing_value._replace(flag=flag) for flag in flags}

    skips = settings["skip"]
    names = dict.fromkeys([*map(str, ProbeKind), *probes])
    if unknown := [name for name in skips if name not in names]:
        messages = {name: f"is not the name of a probe. {suggestion_or_list(name, names)}" for name in unknown}
        raise Invalid(*(KeyProblem(("skip", name), message) for name, message in messages.items()))

    checker = to_checker(merge([Layer({key: settings[key] for key in ("run", "env", "timeout")})]))
    controls = []
    for name, probe in probes.items():
        skip = skips.get(name) or skips.get(probe.kind, "")
        control_id = f"{settings['id']}/{name}"
        controls.append(Control(control_id, Expect.REFUSED, checker, skip=skip, probe=probe, origin=origin))
    return controls
