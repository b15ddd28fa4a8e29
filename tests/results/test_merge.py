"""Shards, and the proof that every one came back."""

import json
import re
import shutil

import pytest
from support import CLEAN, ERROR, FINDING, control, control_that_holds, python, reporting

GOOD = [control_that_holds(f"c{n}") for n in range(4)]


def shard(project, number, controls=GOOD, name=None, total=3, flags=(), **env):
    saved = project.env
    project.env = saved | env
    ran = project.run(*controls, flags=["--shard", f"{number}/{total}", *flags])
    project.env = saved
    project.write({f"shards/{name or number}/results.json": project.results_file.read_bytes()})
    return ran


def merge(project, *paths):
    return project.gate("merge", *(paths or ["shards"]), "--results", project.results_file)


def test_merge_says_all_that_a_single_run_says(project):
    project.write({"a.py": "x\n"})
    missed = control(
        "missed", "detected", reporting(0, CLEAN, before="print('out')"), plant={"file": "a.py", "append": "y"}
    )
    controls = [
        *GOOD,
        missed,
        control("gone", "pass", ["no-such-program"]),
        control_that_holds("s", skip="later"),
        control_that_holds("named", checker="ruff", format="native", exit={}),
    ]
    controls.append(control("mixed", "detected", reporting(3, FINDING, ERROR)))

    def said(ran):
        return (
            ran.code,
            re.sub(r"[\d.]+&nbsp;s", "", project.summary),
            ran.annotations(),
            ran.annotations("warning"),
            project.outputs,
        )

    project.in_actions()
    single = said(project.run(*controls))
    for number in (1, 2, 3):
        assert "has no positive" not in shard(project, number, controls).out
    project.in_actions()
    assert said(merge(project)) == single
    assert single[0] == 3
    assert len(single[3]) == 2


def test_an_empty_shard_is_green_but_merge_needs_a_control_that_held(project):
    skipped = [control_that_holds(skip="later")]
    assert [shard(project, number, skipped).code for number in (1, 2, 3)] == [0, 0, 0]
    assert merge(project).code == 1


def edit(project, change):
    path = project.root / "shards/2/results.json"
    path.write_text(json.dumps(change(json.loads(path.read_bytes()))))


DAMAGE = {
    "missing: shard 2/3": lambda project: shutil.rmtree(project.root / "shards/2"),
    "Shard 2/3 appears in more than one file": lambda project: shard(project, 2, name="again", GITHUB_SHA="aaa"),
    "different commits": lambda project: shard(project, 2, GITHUB_SHA="bbb"),
    "different manifests": lambda project: shard(
        project, 2, [*GOOD[:3], control_that_holds("c3", timeout=9)], GITHUB_SHA="aaa"
    ),
    "different splits": lambda project: shard(project, 2, total=2, GITHUB_SHA="aaa"),
    "different selections": lambda project: shard(project, 2, flags=["--only", "c1"], GITHUB_SHA="aaa"),
    "another commit": lambda project: project.env.update(GITHUB_SHA="ccc"),
    "not JSON": lambda project: project.write({"shards/2/results.json": '{"final": tr'}),
    "`final` is not true": lambda project: edit(project, lambda document: document | {"final": False}),
    "a newer version": lambda project: edit(project, lambda document: document | {"version": 2}),
    "is unfinished": lambda project: edit(project, lambda document: document | {"cases": []}),
    "failed: cancelled": lambda project: edit(project, lambda document: document | {"problems": ["cancelled"]}),
    "contradicts": lambda project: edit(
        project, lambda document: document | {"cases": [document["cases"][0] | {"ok": False}]}
    ),
    "no results files": lambda project: [path.unlink() for path in (project.root / "shards").rglob("*.json")],
    "`shards` is unreadable": lambda project: shutil.rmtree(project.root / "shards"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_merge_is_red_and_names_the_cause(project, cause):
    for number in (1, 2, 3):
        shard(project, number, GITHUB_SHA="aaa")
    assert merge(project).code == 0
    DAMAGE[cause](project)
    project.in_actions()
    ran = merge(project)
    assert (ran.code, project.outputs["passed"]) == (1, "false")
    assert cause in ran.err
    assert cause in project.summary
    assert cause in "".join(ran.annotations())
    assert "missing" not in cause or ran.outcomes == ["ok", "not-run", "ok", "ok"]


def test_merge_may_write_into_its_folder_but_not_over_a_shard(project):
    for number in (1, 2, 3):
        shard(project, number)
    assert project.gate("merge", "shards", "--results", "shards/1/results.json").code == 2
    assert [project.gate("merge", "shards", "--results", "shards/all.json").code for _ in range(2)] == [0, 0]


def test_outside_actions_the_commit_comes_from_git(project):
    for number in (1, 2):
        project.write({"a": str(number)})
        project.commit()
        shard(project, number, total=2)
    assert "different commits" in merge(project).err


@pytest.mark.parametrize(("attempts", "code"), [(("9", "10"), 0), (("10", "9"), 3)])
def test_the_highest_attempt_wins(project, attempts, code):
    controls = [control_that_holds(), control("c", "detected", python("exec(os.environ['SOURCE'])"))]
    shard(project, 1, controls, total=2)
    for attempt, run in zip(attempts, (reporting(0, CLEAN), reporting(3, FINDING)), strict=True):
        shard(project, 2, controls, name=f"try-{attempt}", total=2, GITHUB_RUN_ATTEMPT=attempt, SOURCE=run[-1])
    assert merge(project).code == code


def test_merge_shows_a_manifests_warning_that_the_shards_kept_back(project):
    controls = [control_that_holds(python_path=["src"])]
    assert not any("has no effect" in shard(project, number, controls, total=2).out for number in (1, 2))
    assert merge(project).out.count("`python-path` has no effect") == 1


def test_shards_of_two_working_directories_make_no_whole(project):
    project.write({"a/x": "", "b/x": ""})
    project.commit()
    for number, folder in enumerate("ab", 1):
        project.run(*GOOD, flags=["--shard", f"{number}/2"], cwd=folder)
        project.write({f"shards/{number}.json": project.results_file.read_bytes()})
    ran = merge(project)
    assert (ran.code, "different working directories, `b` and `a`" in ran.err) == (1, True)


def test_outside_actions_shards_of_an_earlier_commit_are_refused(project):
    project.commit()
    for number in (1, 2, 3):
        shard(project, number)
    assert merge(project).code == 0
    project.commit()
    assert "is from another commit" in merge(project).err
