"""`--selftest`."""


def test_it_passes(project):
    ran = project.gate("--selftest")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "pass")
