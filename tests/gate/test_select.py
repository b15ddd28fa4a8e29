"""Which controls run, and the warnings about what they leave unproven."""

from support import CLEAN, FINDING, control, control_that_holds, reporting

CONTROLS = [control_that_holds(name) for name in ("lint[1]", "lint[2]", "tests")]
ONE_SIDED = {"a": {"run": reporting(0, CLEAN)}, "b": {"run": reporting(3, FINDING)}}


def run_one_sided(project, *flags):
    return project.run(
        control("a", "pass", checker="a"), control("b", "detected", checker="b"), checker=ONE_SIDED, flags=flags
    )


def test_only_selects_by_glob(project):
    assert list(project.run(*CONTROLS, flags=["--only", "lint[1]", "--only", "t*"]).cases) == ["lint[1]", "tests"]


def test_every_glob_must_match(project):
    ran = project.run(*CONTROLS, flags=["--only", "lint*", "--only", "testz"])
    assert (ran.code, ran.results) == (2, None)
    assert "`testz` matches no control. Did you mean `tests`?" in ran.err


def test_a_whole_run_warns_of_one_sided_checkers(project):
    ran = run_one_sided(project)
    assert ran.code == 0
    assert "checker `a` has no negative control" in ran.out
    assert "checker `b` has no positive control" in ran.out


def test_a_run_with_only_does_not_warn_of_them(project):
    assert "warning" not in run_one_sided(project, "--only", "a").out
