"""A planted control's baseline, and what a missed plant shows."""

import pytest
from samples import CART, MARK, PATCH, REPLACE
from support import CLEAN, control, detecting_if, needs, posix, python, real_tools, reporting


@real_tools
def test_a_misspelt_test_path_fails_the_baseline(project):
    needs("pytest")
    project.write({"cart.py": CART})
    ran = project.run(control("c", "detected", checker="pytest", args=["tset"], plant=REPLACE, finding="*"))
    assert (ran.code, ran.outcomes) == (1, ["baseline-failed"])


def test_a_checker_that_rejects_everything_fails_the_baseline(project):
    project.write({"cart.py": CART})
    refuses = control("r", "refused", python("sys.exit('no')"), plant=REPLACE, finding={"message": "no"})
    assert (
        project.run(control("c", "detected", detecting_if("True"), plant=REPLACE), refuses).outcomes
        == ["baseline-failed"] * 2
    )


@posix
@pytest.mark.parametrize(
    ("before", "warns"),
    [
        ("pip install -q -e .", True),
        ("python -m pip install '.[test]'", True),
        ("cargo install --path .", True),
        ("make install", True),
        ("npm install -g . --force", True),
        ('pip install "$PWD"', True),
        ("go install", True),
        ("GOBIN=$PWD/bin go install .", False),
        ("pip install -r requirements.txt", False),
        ("python -m venv env && env/bin/pip install .", False),
        ("pip install --target site .", False),
    ],
)
def test_a_command_that_installs_the_planted_project_warns(project, before, warns):
    run = f"if false; then {before}; fi; ! ls mark"
    case = project.run(control("c", "refused", run, plant=MARK, finding={"message": "mark"})).case
    assert (case["outcome"], "stays installed" in case.get("warning", "")) == ("ok", warns)


def test_a_tool_that_only_prints_is_told_how_to_be_read(project):
    case = project.run(control("c", "detected", python("print('38 files already formatted')"), plant=MARK)).case
    assert case["outcome"] == "baseline-failed"
    assert 'needs `format = "console"`' in case["reason"]


def test_a_plant_that_a_refusal_misses_is_not_blamed_on_its_exit_codes(project):
    case = project.run(control("c", "refused", python(""), plant=MARK, finding={"message": "differs"})).case
    assert case["outcome"] == "false-success"
    assert case["reason"].startswith("The planted fault did not make the command fail.")


@pytest.fixture
def missed(project):
    project.in_actions()
    project.write({"api/cart.py": CART})
    return project.run(
        control("c", "detected", reporting(0, CLEAN, before="print(os.getcwd())"), plant=REPLACE), cwd="api"
    )


def test_a_missed_plant_annotates_the_users_line(missed):
    assert missed.annotations()[0].startswith("::error file=api/cart.py,line=2,")


def test_a_missed_plant_shows_its_diff(project, missed):
    assert "```diff\n" + PATCH in project.summary


def test_a_missed_plant_shows_the_users_paths(project, missed):
    assert missed.case["output"] == str(project.root / "api")
    assert str(project.temp) not in missed.out + project.summary


@real_tools
@posix
@pytest.mark.parametrize("installer", ["pip install .", "maturin develop"])
@pytest.mark.parametrize(("check", "outcome"), [("! ls mark", "ok"), ("true", "false-success")])
def test_so_does_one_that_installs_it_behind_make_whatever_its_outcome(project, installer, check, outcome):
    needs("make")
    project.write({"Makefile": f"check:\n\t{installer}\n\t{check}\n", f"../bin/{installer.split()[0]}": "#!/bin/sh\n"})
    project.call("chmod", "-R", "+x", "../bin")
    project.env["PATH"] = f"{project.outside / 'bin'}:{project.env['PATH']}"
    checks = control("c", "refused", "make check", plant=MARK, finding={"message": "mark"})
    assert f"installs the project (`{installer.removesuffix(' .')}`)" in project.run(checks, flags=["--dry-run"]).out
    case = project.run(checks).case
    assert (case["outcome"], "stays installed" in case.get("warning", "")) == (outcome, True)


@real_tools
@posix
def test_a_question_to_git_is_seen_behind_make(project):
    needs("make")
    project.write({"Makefile": "check:\n\tgit diff --exit-code HEAD\n"})
    project.commit()
    case = project.run(control("c", "refused", "make check", plant=MARK, finding={"message": "mark"})).case
    assert case["outcome"] == "false-success"


def test_the_warning_leaves_out_what_a_makefile_filled_in(project):
    project.write(
        {"Makefile": "include local.mk\ncheck:\n\t@pip install -i $(INDEX) .\n", "local.mk": "INDEX = QZtoken"}
    )
    said = project.run(control("c", "detected", "make check", plant=MARK), flags=["--dry-run"]).out
    assert ("stays installed" in said, "QZ" in said) == (True, False)
