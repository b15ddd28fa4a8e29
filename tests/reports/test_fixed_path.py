"""A report at a path that the user chose."""

import pytest
from support import CLEAN, FINDING, control, fingerprint, native, python, reporting


def test_a_stale_report_never_counts(project):
    project.write({"report.json": native(FINDING)})
    assert project.run(control("c", "detected", python("sys.exit(3)"), report="report.json")).code == 1


def test_a_new_report_counts_where_a_stale_one_lay(project):
    project.write({"report.json": native(FINDING)})
    assert project.run(control("c", "detected", reporting(3, FINDING), report="report.json")).code == 0


@pytest.mark.parametrize("files", [{}, {"out/report.json": "precious"}])
def test_a_fixed_report_path_is_left_as_it_was(project, files):
    project.write({"out/other": ""} | files)
    before = fingerprint(project.root)
    writes = python(f"assert not os.path.exists('report.json')\nopen('report.json', 'w').write({native(CLEAN)!r})")
    assert project.run(control("c", "pass", writes, cwd="out", report="report.json")).code == 0
    assert fingerprint(project.root) == before
    assert list(project.temp.iterdir()) == []


def test_controls_that_share_a_report_path_never_overlap(project):
    alone = reporting(3, FINDING, before="import time; os.mkdir('busy'); time.sleep(0.1); os.rmdir('busy')")
    controls = [control(str(n), "detected", alone, report=path) for n, path in enumerate(["r.json", "./r.json"] * 2)]
    ran = project.run(*controls, flags=["--jobs", "4"])
    assert ran.outcomes == ["ok"] * 4, ran.err
