"""What the reviewer is shown."""

import re
import shlex

from comparing import PYPROJECT, SOURCES, ci, commit, compare, compared, edit
from support import control, python, real_tools, render
from workflows import WORKFLOW

BASE = ci("ruff check", "pytest") | {PYPROJECT: '[tool.ruff.lint]\nselect = ["F", "S"]\n'}
WEAKER = {PYPROJECT: (', "S"', "")}
NOTED = {"src/shop/cart.py": ("+ 1", "+ 1  # noqa")}


def test_with_no_difference_the_summary_is_one_line(project):
    project.in_actions()
    ran = compared(project, BASE, {"README.md": "# New\n"})
    assert project.summary == "## ✅ No check is weaker\n"
    assert (ran.code, project.outputs["passed"], project.outputs["total"]) == (0, "true", "0")


def test_the_accepted_lead_then_the_weaker_and_each_is_annotated_on_its_line(project):
    compared(project, BASE, {WORKFLOW: ("pytest", "pytest || true")})
    compare(project, "--accept", "Meant.")
    edit(project, WEAKER | NOTED)
    project.in_actions()
    ran = compare(project)
    assert project.summary.startswith("## ❌ This change weakens the checks in 1 place (1 accepted, 1 noted)\n")
    assert re.findall(r"\| \*\*(\w+)\*\* at ", project.summary) == ["accepted", "weaker", "noted"]
    assert "**weaker** at `pyproject.toml:2`: `select = S` → gone<br>`S` is off. |" in project.summary
    assert "**Reason:** `Meant.`" in project.summary
    places = [re.match(r"::(\w+) file=(.*?),line=(\d+)", line).groups() for line in ran.annotations("")]
    assert places == [("error", PYPROJECT, "2"), ("warning", WORKFLOW, "11"), ("notice", "src/shop/cart.py", "2")]
    assert (project.outputs["total"], project.outputs["failed"], project.outputs["exit-code"]) == ("3", "1", "3")


def test_the_summary_ends_with_a_command_that_accepts_them(project):
    project.in_actions()
    compared(project, BASE, WEAKER)
    command = shlex.split(re.search(r"```sh\n(.*)\n```\n\Z", project.summary)[1])
    assert project.gate(*command[1:]).code == 0
    assert compare(project).code == 0


def test_the_results_file_is_a_native_report(project):
    ran = compared(project, BASE, WEAKER | NOTED)
    keys = ("ok", "level", "kind", "tool", "file", "line", "before", "after", "accepted")
    first = [ran.results["cases"][0][key] for key in keys]
    assert first == [False, "weaker", "setting", "ruff", PYPROJECT, 2, "select = S", "gone", None]
    saved = project.results_file.rename(project.outside / "saved.json")
    copies = python(f"import shutil; shutil.copy({str(saved)!r}, os.environ['VERDICT_REPORT']); sys.exit(3)")
    assert project.run(control("c", "detected", copies)).code == 0


@real_tools
def test_the_users_text_stays_text(project):
    hostile = "<img src=x> | `a` @b\n::error::c ##[error]d"
    project.in_actions()
    compared(project, BASE, {PYPROJECT: ("select", 'ignore = ["F1"]\nper-file-ignores."{**,<b>|}" = ["S"]\nselect')})
    project.in_actions()
    ran = compare(project, "--accept", hostile)
    html = render(project.summary)
    assert html.count("<tr>") == 3
    assert not re.search("<(img|b|a)[ >]", html)
    assert not ran.annotations("error")
    assert "##[" not in ran.out


def test_a_secret_is_masked(project):
    project.in_actions()
    project.env["API_TOKEN"] = "hunter2hunter2"
    ran = compared(project, BASE, {WORKFLOW: ("pytest", "pytest --token hunter2hunter2 || true")})
    assert ran.code == 3
    assert "hunter2" not in ran.out + project.summary + project.results_file.read_text()


def test_many_accepted_rows_do_not_crowd_out_a_red_one(project):
    files = {f"src/{'a' * 100}{number}.py": f"a = {number}\n" for number in range(2500)}
    commit(project, SOURCES | BASE | files)
    project.write({name: f"# ruff: noqa\n{text}" for name, text in files.items()})
    compare(project, "--accept", "Meant. " * 50)
    edit(project, WEAKER)
    project.in_actions()
    assert compare(project).code == 3
    assert len(project.summary.encode()) <= 1_000_000
    assert "`S` is off." in project.summary
    assert "Left out to fit" in project.summary
