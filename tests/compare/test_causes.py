"""A missed fault's reason names the setting behind it, but only where there is evidence for that."""

import pytest
from comparing import PYPROJECT, ci
from support import control, needs, posix, real_tools

pytestmark = [posix, real_tools]

STEP = {"workflow": "ci.yml", "job": "check", "name": "ruff check"}
SWEEP = control("c", "detected", checker="ruff", step=STEP, sweep=True)
PLANT = control(
    "c", "detected", checker="ruff", step=STEP, plant={"file": "a.py", "append": "import os\n"}, finding="F401"
)


def missed(project, one, settings, **files):
    needs("ruff")
    project.write(ci("ruff check") | {"a.py": "a = 1\n", "b.py": "b = 1\n", PYPROJECT: settings} | files)
    project.in_actions()
    ran = project.run(one)
    assert ran.outcomes == ["missed"], ran.out
    return ran.case


@pytest.mark.parametrize(
    ("one", "setting", "cause"),
    [
        (SWEEP, 'per-file-ignores."a.py" = ["F"]', "at `pyproject.toml:3` weakens the check for that file."),
        (PLANT, 'ignore = ["E501", "F4"]', "`ignore = F4` at `pyproject.toml:3` weakens the check for `a.py`."),
    ],
)
def test_the_setting_is_named_before_the_mend_and_is_annotated(project, one, setting, cause):
    case = missed(project, one, f'[tool.ruff.lint]\nselect = ["F"]\n{setting}\n')
    assert case["reason"].endswith(f"{cause} Change that, so that the check can fail there.")
    assert (case["file"], case["line"]) == (PYPROJECT, 3)


@pytest.mark.parametrize("one", [SWEEP, PLANT])
def test_a_setting_for_another_rule_is_not_blamed(project, one):
    settings = '[tool.ruff.lint]\nselect = ["E7"]\nignore = ["E701"]\nper-file-ignores."a.py" = ["E702"]\n'
    reason = missed(project, one, settings, **{"a.py": "# ruff: noqa: E703\n"})["reason"]
    assert "E70" not in reason
    assert "Check that the command" in reason
