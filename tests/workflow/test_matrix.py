import pytest

from verdict_gate.core.yaml import read_yaml
from verdict_gate.workflow.matrix import legs_of, may_be


@pytest.mark.parametrize(
    ("matrix", "legs"),
    [
        ("{a: [1, 2], b: [x]}", [{"a": "1", "b": "x"}, {"a": "2", "b": "x"}]),
        ("{a: [1, 2], b: [x, y], exclude: [{a: 1}, {a: 2, b: y}]}", [{"a": "2", "b": "x"}]),
        ("{a: [1, 2], include: [{a: 2, b: x}, {a: 3}]}", [{"a": "1"}, {"a": "2", "b": "x"}, {"a": "3"}]),
        ("{a: [1, 2], include: [{b: x}, {a: 1, b: y}]}", [{"a": "1", "b": "y"}, {"a": "2", "b": "x"}]),
        ("{a: [1], exclude: [{a: 1}], include: [{a: 1, b: x}]}", [{"a": "1", "b": "x"}]),
        ("{include: [{a: 1}, {b: 2}]}", [{"a": "1"}, {"b": "2"}]),
        ("{Os: [{name: x, flags: [true]}], py: [3.10]}", [{"os.name": "x", "os.flags.0": "true", "py": "3.1"}]),
        ("${{ fromJSON(x) }}", None),
        ("{a: [1], include: '${{ fromJSON(x) }}'}", None),
    ],
)
def test_the_legs_of_a_matrix(matrix, legs):
    assert legs_of(read_yaml(f"m: {matrix}")["m"]) == legs


def test_an_expression_may_be_any_value_of_its_own_axis_only():
    (leg,) = legs_of({"os": "${{ fromJSON(x) }}", "task": ["test"]})
    assert [may_be(leg, wanted) for wanted in ({"os": "a"}, {"os.name": "a"}, {"task": "lint"})] == [True, True, False]
