"""What the summary, the log and the annotations say of a sweep."""

import html
import json
import re

from support import posix, real_tools, render
from sweeps import check, sweep_control, write_project

pytestmark = posix


def offered_except(project):
    """The line as a reader would copy it from the rendered summary."""
    (line,) = re.findall(r'(?s)<code class="language-toml">(.*?)</code>', render(project.summary))
    return json.loads(f"{{{html.unescape(line)}}}")["except"]


@real_tools
def test_the_summary_groups_the_files_and_offers_a_line_that_accepts_them(project):
    write_project(project)
    project.in_actions()
    run = check("src/d.txt")
    ran = project.run(sweep_control(run, sweep={"except": "a.txt"}))
    assert "The checker sees 1 of 5 files; 1 is accepted, and 3 are blind." in project.summary
    assert "docs/ (2): b.txt, deep/c.txt\nsrc/ (1): e.txt\n" in project.summary
    assert " fine\n+BAD\n" in project.summary
    assert '| "except": ["a.txt", "docs/**", "src/e.txt"]' in ran.out
    accepted = sweep_control(run, sweep={"except": offered_except(project)})
    project.in_actions()
    assert project.run(accepted).code == 0
    held = "sees 1 of 5 files; 4 are accepted. `except` leaves out `a.txt`, `docs/**` (2 files), `src/e.txt`."
    assert held in project.summary


@real_tools
def test_a_files_name_stays_text_and_can_be_accepted(project):
    names = [
        'q"uote',
        "back\\slash",
        "new\n::error::line",
        "st*r",
        "{a,b}",
        "[x]",
        "```",
        "<b>",
        " é\u2028",
        "\udcff",
        "c:d",
    ]
    write_project(project, ["seen.txt", *(f"{name}.txt" for name in names)])
    project.in_actions()
    ran = project.run(sweep_control(check("seen.txt")))
    assert len(ran.case["blind"]) == len(names)
    assert "<b>" not in render(project.summary)
    assert not [line for line in ran.out.splitlines() if line.startswith("::error::")]
    case = project.run(sweep_control(check("seen.txt"), sweep={"except": offered_except(project)})).case
    assert (case["outcome"], case["swept"], "warning" in case) == ("ok", 1, False)


def test_blind_files_take_only_the_annotations_that_the_controls_leave(project):
    write_project(project, [f"{number:02}.txt" for number in range(30)])
    project.in_actions()
    ran = project.run(sweep_control("true", "first"), sweep_control("true", "second"))
    titles = [re.search("title=(.*?)::", line)[1] for line in ran.annotations()]
    assert titles == ["first%3A missed", "second%3A missed", *["first%3A blind file"] * 6, "verdict-gate"]
    assert ran.annotations()[2].startswith("::error file=00.txt,line=1,")


def test_a_long_list_is_cut_everywhere_but_in_the_results_file(project):
    write_project(project, [f"{number}/{name}.txt" for number in range(501) for name in ("seen", "blind")])
    project.in_actions()
    ran = project.run(sweep_control(check("'*/seen.txt'")))
    assert (len(ran.case["blind"]), len(ran.case["to_accept"])) == (501, 501)
    assert "and 401 more folders\n" in project.summary
    assert "# `except` would need 501 entries." in project.summary


def test_a_secret_in_a_files_name_is_masked(project):
    write_project(project, ["seen.txt", "hunter22.txt"])
    project.env["API_TOKEN"] = "hunter22"
    project.in_actions()
    ran = project.run(sweep_control(check("seen.txt")))
    assert ran.case["blind"] == ["***.txt"]
    assert "hunter22" not in ran.out + project.summary + str(ran.results)
