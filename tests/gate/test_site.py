"""The words and the variables that a command gets."""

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
