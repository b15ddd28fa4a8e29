"""A dry run shows what would happen, and changes nothing."""

import re

from samples import MARK
from support import control, posix, python


def dry_run(project):
    return project.run(
        control("c", "pass", python("open('ran', 'w')"), args=["a b"], env={"MODE": "hush"}, plant=MARK),
        flags=["--dry-run"],
    )


def test_it_starts_nothing_and_leaves_no_file(project):
    assert dry_run(project).code == 0
    assert [*project.root.iterdir(), *project.temp.iterdir()] == []


def test_it_leaves_the_old_results_alone(project):
    project.results_file.write_text("{}")
    assert dry_run(project).results == {}


def test_it_lists_the_command_ready_to_paste(project):
    assert "'a b'" in dry_run(project).out


def test_it_names_a_variable_but_not_its_value(project):
    listed = dry_run(project).out
    assert "MODE" in listed
    assert "hush" not in listed


def test_it_starts_no_checker_for_a_control_without_a_plant(project):
    assert project.run(control("c", "pass", python("open('ran', 'w')")), flags=["--dry-run"]).code == 0
    assert list(project.root.iterdir()) == []


def test_it_lists_every_stale_plant(project):
    stale = [control(name, "pass", ["x"], plant={"file": "gone", "append": "x"}) for name in ("a", "b")]
    assert re.findall("Control `(.)` would be `not-planted`", project.run(*stale, flags=["--dry-run"]).err) == [
        "a",
        "b",
    ]


@posix
def test_it_makes_no_commit(project):
    project.write({"a": ""})
    project.commit()
    project.env["GIT_TRACE"] = str(project.outside / "trace")
    assert dry_run(project).code == 0
    assert set(re.findall(r"built-in: git (\S+)", (project.outside / "trace").read_text())) == {"ls-files"}
