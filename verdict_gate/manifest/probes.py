"""Turning one command line to probe into its controls."""

from verdict_gate.core.spec import Control, Expect, KeyPath, Probe, ProbeKind
from verdict_gate.core.text import suggestion_or_list
from verdict_gate.manifest.inheritance import Layer, Settings, merge, to_checker
from verdict_gate.manifest.keys import PROBE_KEYS
from verdict_gate.manifest.values import Invalid, KeyProblem, defaults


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
