"""The console format: what a command prints, whatever its length and however it arrives."""

import json

import pytest
from records import read_console
from support import DATA, FLOOD, PYTHON, control, linux, needs, posix, python, real_tools, run_with_limits

from verdict_gate.core import limits
from verdict_gate.core.spec import Matcher

RULE = [r"^(?P<file>\S+): (?P<id>E\d+)$"]
MARK = {"file": "mark", "write": ""}
TRACEBACK = "import traceback\ntry: %s\nexcept Exception: traceback.print_exc()\n"


def check(if_planted, always="", finding="E1", name="c", **keys):
    """A planted console control whose command runs this Python source."""
    run = python(f"{always}\nif os.path.exists('mark'): exec({if_planted!r})")
    return control(name, "detected", run, format="console", plant=MARK, finding=finding, **{"pattern": RULE} | keys)


def message_check(if_planted, always="", finding=None):
    return check(if_planted, always, finding or {"message": "out of date"}, pattern="")


@pytest.mark.parametrize(
    ("source", "outcome", "said"),
    [
        ("print('a: E1'); sys.exit(2)", "ok", "1 finding: `E1`"),
        ("sys.exit('a: E1')", "ok", "exited 1"),
        ("print('\\x1b[31ma\\x1b[0m: E1\\r'); sys.exit(1)", "ok", "`E1`"),
        ("print('a: E1')", "bypassed", "CI would stay green"),
        ("print('a: E2')", "broken", "exited 0, but it reported 1 finding"),
        ("print('a: E2'); sys.exit(1)", "wrong-reason", "reported `E2`"),
        ("sys.exit('no such option')", "broken", "shows no finding. Its output ends with `no such option`"),
        ("print('a: E1'); 1/0", "broken", "shows a crash"),
        ("print('a: E1'); sys.exit(127)", "broken", "a program was not found"),
        ("pass", "missed", "was not reported"),
    ],
)
def test_each_way_that_a_planted_run_can_end(project, source, outcome, said):
    case = project.run(check(source)).case
    assert (case["outcome"], said in case["reason"]) == (outcome, True), case["reason"]


def test_bypassed_is_a_violation_in_every_output(project):
    project.in_actions()
    ran = project.run(check("print('a: E1')"), flags=["--junit", project.outside / "junit.xml"])
    assert (ran.code, ran.case["violation"][:9], project.outputs["passed"]) == (3, "bypassed:", "false")
    assert "CI would stay green" in project.summary
    assert "CI would stay green" in ran.annotations()[0]
    assert "<failure" in (project.outside / "junit.xml").read_text()
    assert project.gate("merge", project.results_file).code == 3


@real_tools
@posix
@pytest.mark.parametrize(
    "run", ["ruff check || true", "ruff check | tee log", "ruff check --exit-zero", "make -i lint"]
)
def test_what_hides_a_real_tools_exit_code_is_bypassed(project, run):
    needs("ruff", "make")
    project.write({"x.py": "", "Makefile": "lint:\n\truff check\n"})
    plant = {"file": "x.py", "append": "import os\n"}
    keys = {"checker": "ruff", "format": "console", "plant": plant, "finding": "F401"}
    assert project.run(control("c", "detected", run, **keys)).outcomes == ["bypassed"]


@pytest.mark.parametrize(
    ("planted", "outcome"),
    [("", "ok"), (TRACEBACK % "1/0", "broken"), (TRACEBACK % "{}[0]", "broken")],
    ids=["only the baseline's", "the same again", "another"],
)
def test_a_crash_signature_that_the_baseline_printed_is_no_crash(project, planted, outcome):
    assert project.run(check(planted + "sys.exit('a: E1')", always=TRACEBACK % "1/0")).outcomes == [outcome]


def test_another_traceback_in_place_of_the_baselines_is_a_crash(project):
    always = TRACEBACK % "{}[0] if os.path.exists('mark') else 1/0"
    assert project.run(check("sys.exit('a: E1')", always)).outcomes == ["broken"]


def test_with_an_end_only_that_line_makes_a_detection_final(project):
    ends = check(TRACEBACK % "1/0" + "print('a: E1'); sys.exit('done')", name="ends", end="^done$")
    ran = project.run(ends, check("sys.exit('a: E1')", name="stops", end="^done$"))
    assert ran.outcomes == ["ok", "broken"]
    assert "without its closing line" in ran.cases["stops"]["reason"]


@pytest.mark.parametrize(
    ("planted", "always", "outcome"),
    [
        ("sys.exit('api.py is out of date')", "", "ok"),
        ("sys.exit('api.py is missing')", "", "broken"),
        ("print('api.py is out of date')", "", "bypassed"),
        ("print('out of date'); 1/0", "", "broken"),
        ("sys.exit(1)", "print('looking for what is out of date')", "baseline-failed"),
    ],
)
def test_with_no_pattern_the_command_must_fail_and_print_the_message(project, planted, always, outcome):
    case = project.run(message_check(planted, always)).case
    assert case["outcome"] == outcome
    assert ("prints `out of date` too" in case["reason"]) == (outcome == "baseline-failed")


def test_every_expected_message_must_be_printed(project):
    both = [{"message": "out of date"}, {"message": "two\nlines"}]
    assert project.run(message_check("sys.exit('out of date')", finding=both)).outcomes == ["wrong-reason"]
    assert project.run(message_check("sys.exit('out of date two\\nlines')", finding=both)).outcomes == ["ok"]


def test_the_name_of_a_missing_script_is_not_the_message(project):
    keys = {"format": "console", "finding": {"message": "stale"}}
    assert project.run(control("c", "detected", [PYTHON, "stale.py"], **keys)).outcomes == ["broken"]


def test_a_message_that_a_patch_adds_is_refused(project):
    project.write({"a": "x\n", "p.diff": "--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+out of date\n"})
    case = project.run(message_check("pass") | {"plant": {"patch": "p.diff"}}).case
    assert (case["outcome"], "might echo" in case["reason"]) == ("not-planted", True)


@posix
def test_the_plant_is_committed_unless_the_control_says_otherwise(project):
    project.write({"source": "a\n", "generated": "a\n"})
    project.commit()
    keys = {"format": "console", "plant": {"file": "generated", "append": "b\n"}, "finding": {"message": "diff --git"}}
    run = "cp source generated && git diff --exit-code HEAD"
    ran = project.run(
        control("pushed", "detected", run, **keys), control("staged", "detected", run, commit=False, **keys)
    )
    assert ran.outcomes == ["ok", "missed"]


def test_controls_that_read_one_command_in_different_ways_share_its_baseline(project):
    always = f"open({str(project.outside / 'runs')!r}, 'a').write('x')"
    planted = "sys.exit('a: E1\\nout of date')"
    ran = project.run(check(planted, always, name="pattern"), message_check(planted, always))
    assert (ran.outcomes, (project.outside / "runs").read_text()) == (["ok", "ok"], "xxx")


@pytest.mark.parametrize("piece", [1_000, 65_536, 10**7])
def test_each_match_in_a_long_output_counts_once(piece):
    blocks = (f"{n}.py\n" + (n % 7) * f"{1500 * '€'}\n" + f"\x1b[1mE{n}\x1b[0m\r\nran 1\n" for n in range(400))
    keys = {"pattern": [r"^(?P<file>\d+\.py)\n(?:€+\n)*(?P<id>E\d+)$"], "end": r"^ran (?P<count>\d+)$"}
    report = read_console("".join(blocks).encode(), piece=piece, **keys)
    assert [(case.file, case.id) for case in report.cases] == [(f"{n}.py", f"E{n}") for n in range(400)]
    assert report.examined == 400


def test_a_windows_edge_is_neither_a_lines_start_nor_the_texts_end():
    passing = b"running 9 tests\n" + 100_000 * b"test a ... ok\n" + b"test result: ok. 9 passed; 0 failed;\n"
    assert read_console(passing, "cargo-test").cases == ()
    assert read_console(b"x" + 3 * limits.MIB * b"E" + b"\n", pattern=["^E"]).cases == ()


def test_a_heading_lasts_into_later_windows():
    output = b"in a.py\n" + 200_000 * b"noise\n" + b"E1\n"
    (case,) = read_console(output, pattern=["^in (?P<heading>.+)", r"^(?P<id>E\d)"]).cases
    assert case.file == "a.py"


def test_a_flood_of_findings_hides_neither_the_expected_one_nor_an_error():
    flood = "".join(f"{n}: E2\n" for n in range(60_000)) + "a: E1\nb: E9\n"
    report = read_console(flood.encode(), expected=(Matcher(id="E1"),), pattern=RULE, errors=["E9"])
    assert (report.was_cut, [case.id for case in report.cases[-2:]]) == (True, ["E1", "E9"])


def test_the_lines_of_packages_that_run_at_once_are_kept_apart():
    eslint = ["x.js", "  1:1  error  No  no-eval"]
    lines = [
        "web/a lint$ eslint",
        "web/b lint$ eslint",
        *(f"web/{name} lint: {line}" for line in eslint for name in "ab"),
    ]
    assert [case.file for case in read_console("\n".join(lines).encode(), "eslint").cases] == [
        "web/a/x.js",
        "web/b/x.js",
    ]


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"], ids=["plain", "byte order mark"])
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"], ids=["LF", "CRLF"])
def test_line_ends_and_a_byte_order_mark_change_nothing(start, line_end):
    for path in (DATA / "consoles").glob("*.txt"):
        output = path.read_bytes().partition(b"\n")[2]
        assert read_console(start + output.replace(b"\n", line_end), path.stem) == read_console(output, path.stem)


@linux
def test_a_finding_is_found_after_a_long_output_in_bounded_memory(project):
    run = python(f"{FLOOD.replace('1000)', '200)', 1)}\nsys.exit('a: E1')")
    words = project.run_words(control("c", "detected", run, format="console", pattern=[": (?P<id>E1)"], finding="E1"))
    assert run_with_limits(project, *words).outcomes == ["ok"]


def test_a_report_in_any_other_format_is_not_read(project):
    writes = f"open(os.environ['VERDICT_REPORT'], 'w').write({json.dumps('a: E1')}); sys.exit(1)"
    assert project.run(check(writes)).outcomes == ["broken"]
