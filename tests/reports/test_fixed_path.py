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


def writing(files, code=3, before=""):
    writes = f"for name, text in {files!r}.items():\n    os.makedirs(os.path.dirname(name), exist_ok=True)\n"
    return python(f"{before}\n{writes}    with open(name, 'w') as file: file.write(text)\nsys.exit({code})")


def test_the_files_of_a_glob_are_one_report(project):
    files = {"a/out/1.json": native(CLEAN), "b/c/out/2.json": native(CLEAN, FINDING), "a/out/log.txt": "no report"}
    keys = {"run": writing(files), "report": "**/out/*.json"}
    ran = project.run(control("3", "detected", min_cases=3, **keys), control("4", "detected", min_cases=4, **keys))
    assert ran.outcomes == ["ok", "broken"]


@pytest.mark.parametrize("glob", ["out/*.json", "out/*", "**/*.json"])
@pytest.mark.parametrize("new", [{}, {"out/new.json": native(CLEAN)}], ids=["nothing new", "a clean new one"])
def test_an_old_file_of_a_glob_never_counts_and_is_put_back(project, glob, new):
    project.write({"out/old.json": native(FINDING)})
    before = fingerprint(project.root)
    assert project.run(control("c", "detected", writing(new), report=glob)).outcomes == ["broken"]
    assert fingerprint(project.root) == before


def test_one_unreadable_file_spoils_the_whole_report(project):
    run = writing({"out/1.json": native(FINDING), "out/2.json": "{"})
    assert (
        "in `2.json` its native report is not JSON"
        in project.run(control("c", "detected", run, report="out/*")).case["reason"]
    )


@pytest.mark.parametrize("report", ["out/r.json", "out/*.json"])
def test_a_checker_may_empty_the_reports_folder_first(project, report):
    project.write({"out/r.json": "precious"})
    run = writing({"out/r.json": native(FINDING)}, before="import shutil; shutil.rmtree('out')")
    assert project.run(control("c", "detected", run, report=report)).outcomes == ["ok"]
    assert [(path.name, path.read_text()) for path in (project.root / "out").iterdir()] == [("r.json", "precious")]
