"""What the runner sees: the log, annotations, the summary and the outputs."""

import html
import re
from xml.etree import ElementTree

from support import CLEAN, ERROR, VIOLATION, checker, control, holding, python, render

from verdict_gate.core.outcome import Outcome
from verdict_gate.core.result import Result, Run
from verdict_gate.core.spec import Checker, Expect, Format
from verdict_gate.output import summary
from verdict_gate.reports.read import parse

HOSTILE = "a|b `c` <Widget /> @name %0A **x** :tada: www.example.com\n::error::forged"


def test_a_green_run(project):
    project.in_actions()
    ran = project.run(holding(), control("clean", "pass", checker(0, CLEAN)))
    assert (ran.code, ran.annotations(), ran.annotations("warning")) == (0, [], [])
    assert project.outputs == {
        "passed": "true",
        "exit-code": "0",
        "total": "2",
        "failed": "0",
        "results": str(project.results_file),
    }
    assert project.summary.startswith("## ✅ All 2 controls held\n")
    assert "AXC-C002" in project.summary.partition("Not checked")[2]


def test_a_red_summary_puts_failures_first_with_their_evidence(project):
    project.in_actions()
    crashes = control("crashes", "detected", python("print('last words'); 1/0"), description="Guards the totals.")
    project.run(holding(), crashes, control("alarm", "pass", checker(3, VIOLATION | {"file": "a.csv", "line": 4})))
    text = project.summary
    assert text.startswith("## ❌ 2 of 3 controls failed\n")
    assert re.findall(r"(?m)^\| \S+`(\w+)`", text) == ["crashes", "alarm", "holds"]
    for evidence in ("Guards the totals.", "last words\n", "violation c1 at a.csv:4: drift", "--only crashes"):
        assert evidence in text
    assert (project.outputs["passed"], project.outputs["exit-code"], project.outputs["failed"]) == ("false", "3", "2")


def test_a_checker_cannot_speak_to_the_runner(project):
    project.in_actions()
    forges = (
        "print('::error::x'); print('a ##[error]x', file=sys.stderr); print('b\\r  ::set-env name=A::b')\n"
        "for name in 'GITHUB_STEP_SUMMARY', 'GITHUB_OUTPUT', 'GITHUB_ENV', 'GITHUB_PATH', 'GITHUB_STATE':\n"
        "    open(os.environ[name], 'r+').write('forged=1\\n')"
    )
    ran = project.run(control("c", "detected", checker(3, VIOLATION, before=forges)))
    commands = [line.split("::")[1] for line in ran.out.splitlines() if line.lstrip().startswith("::")]
    token = re.search("::stop-commands::(.*)", ran.out)[1]
    assert (ran.code, commands[:4]) == (0, ["group", "stop-commands", token, "endgroup"])
    assert ran.annotations() == [] and "##[" not in ran.out + ran.err
    assert not any("forged" in path.read_text(encoding="utf-8") for path in project.outside.glob("GITHUB_*"))


def test_users_text_is_shown_literally(project):
    project.in_actions()
    ran = project.run(
        control(HOSTILE, "pass", checker(3, VIOLATION | {"id": HOSTILE}, before="print('```\\n</details>')"))
    )
    (annotation,) = ran.annotations()
    assert "%250A" in annotation and "%0A::error::forged" in annotation
    page = render(project.summary)
    cells = re.findall(r"<td[^>]*>(.*)</td>", page)
    literal = "<code>" + html.escape(HOSTILE.replace("\n", " ")) + "</code>"
    assert len(cells) == 6 and literal in cells[0] and literal in cells[4]
    assert "<a " not in page and "<Widget" not in page and page.count("</details>") == 2


def test_sixty_failures_make_nine_annotations_and_sixty_rows(project):
    project.in_actions()
    ran = project.run(*(control(f"c{n}-", "detected", ["no-such-program"]) for n in range(60)))
    assert len(ran.annotations()) == 9 and "52 more errors" in ran.annotations()[-1]
    assert len(ran.cases) == 60
    assert all(f"`c{n}-` |" in project.summary and f"broken  c{n}-" in ran.out for n in range(60))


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
        control("c", "detected", checker(3, VIOLATION, ERROR)), control("clean", "pass", checker(0, CLEAN))
    )
    (warning,) = ran.annotations("warning")
    assert ran.code == 0 and "KeyError" in warning and "KeyError" in project.summary


def test_nothing_is_written_for_github_elsewhere(project):
    project.in_actions()
    del project.env["GITHUB_ACTIONS"]
    ran = project.run(control("c", "pass", python("print(1)")), flags=["--summary", "out/summary.md"])
    assert ("::" in ran.out, project.summary, project.outputs) == (False, "", {})
    assert "1 of 1 control failed" in (project.root / "out/summary.md").read_text(encoding="utf-8")


def test_a_second_run_in_one_step_adds_to_the_summary(project):
    project.in_actions()
    project.run(holding("first"))
    project.run(holding("second"))
    assert project.summary.count("## ✅") == 2


def test_a_huge_run_fits_and_keeps_its_totals_and_its_failure():
    held = [Result(f"контроль-{n}", Expect.PASS, Outcome.OK, f"exit 0 with `{'漢' * 190}`") for n in range(4999)]
    last = Result("the-last", Expect.PASS, Outcome.BROKEN, "crashed", output="🙂" * 4000)
    text = summary.render(Run((*held, last)))
    assert len(text.encode()) < 1024 * 1024
    assert "1 of 5,000 controls failed" in text and "`the-last` |" in text and "🙂" * 4000 in text
    shown = text.count("`контроль-")
    assert f"Left out to fit GitHub's size limit: {4999 - shown:,} other rows" in text
    assert len(summary.render(Run((last,) * 20_000)).encode()) < 1024 * 1024


def test_junit_reads_back_to_the_same_counts(project):
    missed = control(HOSTILE, "detected", checker(0, CLEAN, before=r"print('\x00\x1b]]>')"))
    project.run(
        holding(),
        missed,
        control("crash", "pass", python("1/0")),
        holding("s", skip="later"),
        flags=["--junit", "j.xml"],
    )
    report = parse((project.root / "j.xml").read_bytes(), Checker((), format=Format.JUNIT))
    assert [(case.id, case.kind) for case in report.cases] == [
        ("holds", "clean"),
        (HOSTILE, "violation"),
        ("crash", "error"),
        ("s", "skipped"),
    ]
    totals = ElementTree.parse(project.root / "j.xml").getroot().attrib
    assert [totals[key] for key in ("tests", "failures", "errors", "skipped")] == ["4", "1", "1", "1"]


def test_junit_is_red_whenever_the_gate_is(project):
    project.run(holding(skip="later"), flags=["--junit", "j.xml"])
    assert ElementTree.parse(project.root / "j.xml").find(".//error") is not None
