import pytest

from verdict_gate.core.yaml import read_yaml
from verdict_gate.workflow.evaluator import UNKNOWN, value_of
from verdict_gate.workflow.matrix import legs_of, once_for_alike, shared_values


def legs(matrix):
    return legs_of(read_yaml(f"m: {matrix}")["m"])


@pytest.mark.parametrize(
    ("matrix", "expected"),
    [
        ("{a: [1, 2], b: [x]}", [{"a": "1", "b": "x"}, {"a": "2", "b": "x"}]),
        ("{a: [1, 2], b: [x, y], exclude: [{a: 1}, {a: 2, b: y}]}", [{"a": "2", "b": "x"}]),
        ("{a: [1, 2], include: [{a: 2, b: x}, {a: 3}]}", [{"a": "1"}, {"a": "2", "b": "x"}, {"a": "3"}]),
        ("{a: [1, 2], include: [{b: x}, {a: 1, b: y}]}", [{"a": "1", "b": "y"}, {"a": "2", "b": "x"}]),
        ("{a: [1], exclude: [{a: 1}], include: [{a: 1, b: x}]}", [{"a": "1", "b": "x"}]),
        ("{include: [{a: 1}, {b: 2}]}", [{"a": "1"}, {"b": "2"}]),
        ("{Os: [{name: x, flags: [true]}], py: [3.10]}", [{"os.name": "x", "os.flags.0": "true", "py": "3.1"}]),
        ('{py: ["3.10", "3.11"], exclude: [{py: 3.10}]}', [{"py": "3.11"}]),
        ('{py: ["3.10", "3.1"], exclude: [{py: "3.1"}]}', [{"py": "3.10"}]),
        ("{os: [Linux, mac], exclude: [{OS: linux}]}", [{"os": "mac"}]),
        ('{py: ["3.10"], include: [{py: 3.10, soft: true}]}', [{"py": "3.10", "soft": "true"}]),
        ('{a: [true], exclude: [{a: "true"}]}', [{"a": "true"}]),
        ("{c: [{cc: a, v: 1}, {cc: b, v: 1}], exclude: [{c: {cc: a}}]}", [{"c.cc": "b", "c.v": "1"}]),
        ("{a: \"${{ fromJSON('[1, 2]') }}\"}", [{"a": "1"}, {"a": "2"}]),
    ],
)
def test_the_legs_of_a_matrix(matrix, expected):
    assert [leg.texts for leg in legs(matrix)] == expected
    assert all(leg.is_sure for leg in legs(matrix))


@pytest.mark.parametrize("matrix", ["${{ fromJSON(vars.M) }}", "{a: [1], include: '${{ fromJSON(vars.M) }}'}"])
def test_a_matrix_that_an_expression_makes_may_have_any_leg(matrix):
    (leg,) = legs(matrix)
    assert (leg.may_have({"a": "2"}), leg.surely_has({"a": "1"})) == (True, False)


def test_an_expression_may_be_any_value_of_its_own_axis_only():
    (leg,) = legs("{os: '${{ fromJSON(vars.OS) }}', task: [test]}")
    pins = ({"os": "a"}, {"os.name": "a"}, {"task": "lint"}, {"task": "test"})
    assert [leg.may_have(pin) for pin in pins] == [True, True, False, True]
    assert [leg.surely_has(pin) for pin in pins] == [False, False, False, True]


def test_a_leg_that_an_expression_may_exclude_is_not_sure():
    found = legs("{a: [1, 2], b: [x], exclude: [{a: 1, b: '${{ vars.B }}'}]}")
    assert [leg.is_sure for leg in found] == [False, True]


def test_several_legs_give_only_the_values_that_they_share_or_that_are_pinned():
    matrix = shared_values(legs("{a: [1, 2], b: [true], c: '${{ vars.C }}'}"), {"c.on": "false"})
    values = [value_of(f"${{{{ matrix.{name} }}}}", {"matrix": matrix}) for name in ("a", "b", "c.on", "c.x", "d")]
    assert values == [UNKNOWN, True, False, UNKNOWN, None]


def test_work_is_done_again_only_for_a_leg_that_differs_in_what_was_read():
    def work(matrix):
        return value_of("${{ matrix.a == 1 && matrix.b || 'no' }}", {"matrix": matrix})

    assert list(once_for_alike(legs("{a: [1, 2], b: [x, y], c: [1, 2]}"), work)) == ["x", "y", "no"]
