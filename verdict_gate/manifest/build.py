"""From a parsed document to controls and probes, gathering every complaint on the way."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from verdict_gate.core import limits
from verdict_gate.core.spec import Control, Expect, Format, KeyPath, Matcher, ProbeKind, ProbeTarget, Workspace
from verdict_gate.core.text import quote, suggestion
from verdict_gate.manifest import checkers, schema, values
from verdict_gate.manifest.checkers import Settings
from verdict_gate.manifest.values import Check, Complaint, Invalid


def _entries(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise Invalid("must be an array of tables: write its header in double square brackets")
    if len(value) > limits.CONTROLS:
        raise Invalid(f"has more than {limits.CONTROLS:,} entries: split the manifest")
    return value


_TOP_KEYS: dict[str, Check] = {
    "checker": values.mapping(lambda table: table),
    "control": _entries,
    "probe": _entries,
    "workspace": lambda table: Workspace(**values.table(table, schema.WORKSPACE_KEYS)),
}


def build(document: object) -> tuple[tuple[Control, ...], tuple[ProbeTarget, ...], Workspace]:
    top, complaints = values.sift(document, _TOP_KEYS)
    builder = _Builder(complaints)
    builder.read_checkers(top.get("checker", {}))
    controls = [builder.control(entry, ("control", index)) for index, entry in enumerate(top.get("control", []))]
    probes = [builder.probe(entry, ("probe", index)) for index, entry in enumerate(top.get("probe", []))]
    if not controls and not probes and not complaints:
        complaints.append(((), "has no controls: add a `[[control]]` or a `[[probe]]`"))
    if complaints:
        raise Invalid(*complaints)
    return tuple(filter(None, controls)), tuple(filter(None, probes)), top.get("workspace", Workspace())


class _Builder:
    """Goes on after a complaint, but passes over the rules that a bad value would trip a second time."""

    def __init__(self, complaints: list[Complaint]) -> None:
        self._complaints = complaints
        self._tables: dict[str, Settings] = {}
        self._faulty: set[str] = set()
        self._ids: set[str] = set()
        self._resolved = cache(lambda name: checkers.resolve(name, self._tables))

    def read_checkers(self, tables: Mapping[str, object]) -> None:
        for name, table in tables.items():
            self._tables[name], whole = self._sift(table, schema.CHECKER_TABLE_KEYS, ("checker", name))
            if not whole:
                self._faulty.add(name)
        for name in tables:
            try:
                checkers.resolve(name, self._tables)
            except Invalid as invalid:
                self._complaints += invalid.under("checker", name, "extends")
                self._faulty.add(name)
        while heirs := {name for name, t in self._tables.items() if t.get("extends") in self._faulty} - self._faulty:
            self._faulty |= heirs

    def control(self, entry: object, origin: KeyPath) -> Control | None:
        given, whole = self._sift(entry, schema.CONTROL_KEYS, origin, "id", "expect")
        if "id" in given:
            self._claim(given["id"], origin)
        name = given.get("checker", "")
        if name in self._faulty:
            return None
        try:
            inherited = self._resolved(name) if name else {}
        except Invalid as invalid:
            self._complaints += invalid.under(*origin, "checker")
            return None
        if not whole:
            return None
        settings = checkers.overlay(inherited, given)
        if "run" not in settings:
            heir = (
                f'; to build on the built-in, give its table `extends = "{name}"`'
                if name in checkers.builtin_tables()
                else ""
            )
            self._complaints.append(((*origin, "run"), f"is required, here or through `checker`{heir}"))
            return None
        own = {key: given[key] for key in ("description", "skip", "plant", "finding") if key in given}
        control = Control(given["id"], given["expect"], checkers.to_checker(settings), name, origin=origin, **own)
        for (key, *_), message in (*checkers.contradictions(control.checker, settings), *_contradictions(control)):
            in_table = key not in given and key in self._tables.get(name, ())
            self._complaints.append((("checker", name, key) if in_table else (*origin, key), message))
        return control

    def probe(self, entry: object, origin: KeyPath) -> ProbeTarget | None:
        given, whole = self._sift(entry, schema.PROBE_KEYS, origin, "id", "run")
        if not whole:
            return None
        target = ProbeTarget(**given, origin=origin)
        names = dict.fromkeys([*map(str, ProbeKind), *target.probes()])
        for name in target.skip:
            if name not in names:
                hint = suggestion(name, names) or f"; they are {', '.join(map(quote, names))}"
                self._complaints.append(((*origin, "skip", name), f"is not the name of a probe{hint}"))
        for name in target.probes():
            self._claim(f"{target.id}/{name}", origin)
        return target

    def _sift(
        self, entry: object, keys: Mapping[str, Check], origin: KeyPath, *required: str
    ) -> tuple[dict[str, Any], bool]:
        """The entry's good keys, and whether it is free of faults."""
        if not isinstance(entry, dict):
            self._complaints.append((origin, "must be a table"))
            return {}, False
        given, complaints = values.sift(entry, keys)
        complaints += [((key,), "is required") for key in required if key not in entry]
        self._complaints += [((*origin, *path), message) for path, message in complaints]
        return given, not complaints

    def _claim(self, control_id: str, origin: KeyPath) -> None:
        if control_id in self._ids:
            self._complaints.append(((*origin, "id"), f"is a duplicate: another control is named {quote(control_id)}"))
        self._ids.add(control_id)


def _contradictions(control: Control) -> Iterator[Complaint]:
    checker = control.checker
    if control.expect is Expect.PASS and control.finding:
        yield ("finding",), 'makes no sense with `expect = "pass"`: remove it, or expect `detected`'
    if control.expect is Expect.DETECTED and not control.finding and checker.format is not Format.NATIVE:
        yield (
            ("finding",),
            "is required, or any other finding would count: give the rule's id or test's name, or `\"*\"`",
        )
    if control.expect is Expect.REFUSED:
        if not control.finding or any(wanted != Matcher(message=wanted.message) for wanted in control.finding):
            yield ("finding",), 'must be `{ message = "..." }` for a refusal, or a mistyped command would count as one'
        if checker.min_cases:
            yield ("min-cases",), "does not apply to a refusal, which has no report"
    if control.plant and (checker.cwd.startswith("/") or checker.cwd[1:2] == ":"):
        yield ("cwd",), "must be relative on a planted control, or the checker would run outside the copy"
