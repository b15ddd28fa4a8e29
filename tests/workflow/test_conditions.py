"""What a leg decides of a condition. A wrong True or False would make a sound control red."""

import pytest

from verdict_gate.workflow.bypass import truth_on

LEG = {"python": "3.1", "os": "Ubuntu-24.04", "soft": "true", "flags.0": "a"}


@pytest.mark.parametrize(
    ("condition", "truth"),
    [
        ("${{ matrix.python == '3.1' }}", True),
        ("matrix.python != 3.10", False),
        ("matrix.python == '3.10'", None),  # It is true if the leg's value is a number, and false if it is a text.
        ("matrix.soft == false", False),
        ("matrix.absent == false", True),
        ("matrix.absent", False),
        ("matrix.flags", None),
        ("contains(matrix.flags, 'a')", None),
        ("startsWith(matrix.os, 'ubuntu') && !matrix.absent", True),
        ("matrix.soft && github.ref == 'main'", None),
        ("matrix.absent && github.ref == 'main'", False),
        ("matrix.soft || github.ref == 'main'", True),
        ("matrix.absent || github.ref == 'main'", None),
        ("github.ref == 'main' && (matrix.absent || matrix.soft || false)", None),
        ("!(matrix.soft)", None),
        ("runner.os == 'Windows'", None),
    ],
)
def test_a_leg_decides_only_the_plain_forms(condition, truth):
    assert truth_on(LEG, condition) is truth


def test_a_leg_that_an_expression_makes_decides_nothing():
    assert truth_on({"python": "${{ inputs.python }}"}, "matrix.python == '3.9'") is None


def test_an_expression_hides_only_its_own_value():
    leg = {"config": "${{ fromJSON(inputs.config) }}", "soft": "true"}
    assert [truth_on(leg, condition) for condition in ("matrix.soft", "matrix.config.soft")] == [True, None]
