"""The words and the variables that a command gets."""

import os
import shlex

from support import CLEAN, FINDING, control, posix, reporting


@posix
def test_placeholders_stay_text_in_a_shell_string(project):
    project.temp = project.outside / "it's $(touch owned) {root}"
    project.temp.mkdir()
    project.env["TMPDIR"] = str(project.temp)
    words = ["a b", "$(touch owned)", "'; touch owned; '", "{args}"]
    script = reporting(
        0, CLEAN, before=f"assert sys.argv[1] == os.environ['VERDICT_REPORT'] and len(sys.argv) == {2 + len(words)}"
    )
    assert project.run(control("c", "pass", shlex.join(script) + " {report} {args}", args=words)).code == 0
    assert list(project.root.iterdir()) == []


def test_a_checker_cannot_write_to_the_steps_files(project):
    project.in_actions()
    forges = (
        "for name in 'GITHUB_STEP_SUMMARY', 'GITHUB_OUTPUT', 'GITHUB_ENV', 'GITHUB_PATH', 'GITHUB_STATE':\n"
        "    open(os.environ[name], 'r+').write('forged=1\\n')"
    )
    assert project.run(control("c", "detected", reporting(3, FINDING, before=forges))).code == 0
    assert not any("forged" in path.read_text(encoding="utf-8") for path in project.outside.glob("GITHUB_*"))


@posix
def test_a_program_that_the_plant_removes_is_looked_up_again(project):
    project.write({"first/tool": "#!/bin/sh\n", "second/tool": "#!/bin/sh\necho from the second folder; exit 1\n"})
    for folder in ("second", "first"):
        (project.root / folder / "tool").chmod(0o755)
        project.env["PATH"] = f"{project.root / folder}{os.pathsep}{project.env['PATH']}"
    keys = {"plant": {"file": "first/tool", "delete": True}, "finding": {"message": "second folder"}}
    assert project.run(control("c", "refused", ["tool"], **keys)).outcomes == ["ok"]
