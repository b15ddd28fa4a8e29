"""The key `sweep`, and the keys that do not go with it."""

import json

import pytest
from support import control

from verdict_gate.core.problem import UsageError
from verdict_gate.manifest.load import loads

OWN = {"files": "*.txt", "append": "BAD"}
CONSOLE = {"checker": None, "run": "lint", "format": "console"}


def load(**keys):
    entry = control("c", "detected", checker="ruff", sweep=True) | keys
    text = json.dumps({"control": [{key: value for key, value in entry.items() if value is not None}]})
    return loads(text, "manifest.json")


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sweep": False}, "must be `true`, or a table"),
        ({"sweep": ["*.py"]}, "must be `true`, or a table"),
        ({"sweep": {"exclude": ["docs"]}}, "is an unknown key"),
        ({"sweep": {"files": []}}, "must not be empty"),
        ({"sweep": {"files": "../*.py"}}, "must be a path inside the working directory"),
        ({"plant": {"file": "a", "append": "b"}}, "does not go with `plant`"),
        ({"expect": "pass"}, 'needs `expect = "detected"`'),
        ({"expect": "refused"}, 'needs `expect = "detected"`'),
        ({"sweep": {"fault": "repeated-keys"}}, "Did you mean `repeated-key`?"),
        ({"sweep": {"fault": "repeated-key", "append": "x"}}, "does not go with `append`"),
        ({"sweep": {"append": "x"}}, "`finding` is required"),
        ({"sweep": {"append": "x"}, "finding": "F{n}"}, "has `{n}`, but `append` does not"),
        ({"checker": "ctest"}, "needs `files` and `append`, because the built-in `ctest` has no stock fault"),
        (
            {"checker": None, "run": "lint", "sweep": {"append": "x"}},
            "needs `files`, because the checker is no built-in",
        ),
        (CONSOLE | {"sweep": OWN, "finding": {"message": "unfinished"}}, "can't show which file was seen"),
        (CONSOLE | {"sweep": OWN | {"append": "BAD{n}"}, "finding": {"message": "BAD{n}"}}, "part of the plant's own"),
        ({"cwd": "/tmp"}, "must be relative in a control with a `sweep`"),
    ],
)
def test_a_sweep_that_could_prove_nothing_is_a_manifest_error(keys, message):
    with pytest.raises(UsageError) as raised:
        load(**keys)
    (problem,) = raised.value.problems
    assert message in problem.message


def test_the_keys_for_a_plant_apply_to_a_sweep_too():
    manifest = load(commit=False, keep=["build"], **{"python-path": ["lib"]})
    assert (manifest.warnings, manifest.controls[0].commit) == ((), False)


def test_a_controls_own_finding_replaces_the_stock_faults():
    (loaded,) = load(finding="F601").controls
    assert {form.finding[0].id for form in loaded.sweep.forms} == {"F601"}


def test_outside_a_sweep_n_in_braces_is_plain_text():
    (loaded,) = load(sweep=None, finding="F{n}").controls
    assert not loaded.finding[0].is_numbered
