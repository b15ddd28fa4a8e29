"""A planted control's baseline, and what a missed plant shows."""

import pytest
from samples import CART, MARK, PATCH, REPLACE
from support import CLEAN, control, detecting_if, needs, python, reporting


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


COUNTS_ITS_RUNS = "os.mkdir(os.path.join(os.environ['RUNS'], os.urandom(8).hex()))"


@pytest.mark.parametrize("jobs", ["1", "3"])
def test_the_baseline_runs_once_for_each_distinct_command(project, jobs):
    project.write({"cart.py": CART})
    runs = project.outside / "runs"
    runs.mkdir()
    project.env["RUNS"] = str(runs)
    run = detecting_if("'net + tax' not in open('cart.py').read()", before=COUNTS_ITS_RUNS)
    same = [control(str(n), "detected", run, plant=REPLACE, finding="c" + "*" * n) for n in range(1, 4)]
    other = control("other", "detected", run, plant=REPLACE, env={"A": "1"})
    assert project.run(*same, other, flags=["--jobs", jobs]).outcomes == ["ok"] * 4
    assert len(list(runs.iterdir())) == 4 + 2


def test_a_tool_that_only_prints_is_told_how_to_be_read(project):
    case = project.run(control("c", "detected", python("print('38 files already formatted')"), plant=MARK)).case
    assert case["outcome"] == "baseline-failed"
    assert 'needs `format = "lines"`, or `expect = "refused"`' in case["reason"]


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
