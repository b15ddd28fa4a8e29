"""GitHub's annotations."""

import pytest
from support import CLEAN, ERROR, FINDING, control, reporting


@pytest.fixture
def sixty_failures(project):
    project.in_actions()
    return project.run(*(control(f"c{n}-", "detected", ["no-such-program"]) for n in range(60)))


def test_sixty_failures_make_nine_annotations_of_which_the_last_counts_the_rest(sixty_failures):
    assert len(sixty_failures.annotations()) == 9
    assert "52 more errors" in sixty_failures.annotations()[-1]


def test_the_other_destinations_list_all_sixty(project, sixty_failures):
    assert len(sixty_failures.cases) == 60
    assert all(f"`c{n}-` |" in project.summary and f"broken  c{n}-" in sixty_failures.out for n in range(60))


def test_an_annotation_names_the_manifest_from_the_repositorys_top(project):
    project.in_actions()
    project.write(
        {"services/api/gate, v2.toml": "\n[[control]]\nid = 'c'\nrun = ['no-such-program']\nexpect = 'pass'\n"}
    )
    ran = project.gate("run", "./gate, v2.toml", cwd="services/api")
    assert ran.annotations()[0].startswith("::error file=services/api/gate%2C v2.toml,line=3,title=c%3A broken::")
    assert "cd services/api && verdict-gate run './gate, v2.toml' --only c" in project.summary


def test_a_warning_is_annotated_and_shown(project):
    project.in_actions()
    ran = project.run(
        control("c", "detected", reporting(3, FINDING, ERROR)), control("clean", "pass", reporting(0, CLEAN))
    )
    (warning,) = ran.annotations("warning")
    assert ran.code == 0
    assert "KeyError" in warning
    assert "KeyError" in project.summary
