"""`run`: from a manifest to outcomes, the log and the results file."""

import os
import shlex
import time

import pytest
from support import (
    CLEAN,
    ERROR,
    GATE,
    PYTHON,
    VIOLATION,
    checker,
    control,
    fingerprint,
    holding,
    native,
    posix,
    python,
    writing,
)


def test_each_expectation_and_its_failure(project):
    ran = project.run(
        control("clean", "pass", checker(0, CLEAN)),
        holding("found", finding="c1"),
        control("missed", "detected", checker(0, CLEAN)),
        control("alarm", "pass", checker(3, VIOLATION)),
        holding("other", finding={"id": "c1", "message": "something else"}),
        holding("later", skip="the service is down"),
    )
    assert ran.outcomes == ["ok", "ok", "missed", "false-alarm", "wrong-reason", "skipped"]
    assert "the service is down" in ran.out
    assert "`c1` with message `drift`" in ran.cases["other"]["reason"]
    assert (ran.code, ran.out.splitlines()[-1]) == (3, "3 of 6 controls failed (exit 3)")
    missed = ran.cases["missed"]
    assert missed["violation"].startswith("missed: ")
    assert (missed["ok"], missed["error"], missed["expect"], missed["verdict"], missed["exit"]) == (
        False,
        None,
        "detected",
        "pass",
        0,
    )


def test_a_run_of_skips_proves_nothing(project):
    ran = project.run(holding(skip="later"))
    assert (ran.code, ran.out.splitlines()[-1]) == (1, "Nothing was proven: no control held (exit 1)")


@pytest.mark.parametrize(
    ("source", "code"),
    [("raise ValueError('drift')", 1), ("import traceback\ntry: 1/0\nexcept Exception: traceback.print_exc()", 0)],
    ids=["the traceback quotes the expected message", "a traceback and exit 0"],
)
def test_a_traceback_is_a_crash(project, source, code):
    ran = project.run(control("c", "detected", python(source), finding={"message": "drift"}))
    assert (ran.code, ran.case["outcome"], ran.case["verdict"], ran.case["exit"]) == (1, "broken", "crashed", code)
    assert "| Traceback" in ran.out


@posix
def test_an_abort_after_the_finding_is_a_crash_also_behind_a_shell(project):
    aborts = checker(3, VIOLATION, after="print('drift', flush=True); os.abort()")
    ran = project.run(
        control("direct", "detected", aborts), control("shell", "detected", shlex.join(aborts) + "; true")
    )
    assert [(case["verdict"], case["exit"]) for case in ran.cases.values()] == [("crashed", -6), ("crashed", 134)]


@pytest.mark.parametrize("run", [["no-such-checker", "x"], pytest.param("no-such-checker x", marks=posix)])
def test_a_missing_checker_is_named(project, run):
    case = project.run(control("c", "detected", run)).case
    assert case["outcome"] == "broken"
    assert "no-such-checker" in case["reason"]


@posix
def test_a_pipe_that_loses_the_code_is_inconsistent(project):
    case = project.run(control("c", "detected", shlex.join(checker(3, VIOLATION)) + " | tee log")).case
    assert (case["outcome"], case["verdict"]) == ("broken", "inconsistent")
    assert "pipefail" in case["reason"]


def test_errors_beside_a_detection_warn_and_under_strict_break(project):
    mixed = checker(3, VIOLATION, ERROR)
    ran = project.run(control("lax", "detected", mixed), control("strict", "detected", mixed, strict=True))
    assert ran.outcomes == ["ok", "broken"]
    assert "warning lax: beside the detection, `c2` could not be checked (`KeyError`)" in ran.out


def test_settings_are_inherited_and_only_env_merges(project):
    project.write({"sub/file": ""})
    saw = "open(os.environ['A'], 'w').write(repr([sys.argv[1:], os.environ['B'], os.environ['C'], os.environ['PWD']]))"
    run = checker(0, CLEAN, before=saw)
    tables = {
        "base": {"run": [*run[1:], "{args}", "last"], "args": ["far"], "env": {"A": "{root}/saw", "B": "far"}},
        "child": {"extends": "base", "prefix": [PYTHON], "cwd": "sub", "env": {"B": "near"}},
    }
    near = control("c", "pass", checker="child", args=["${root}", "{other}", "{root}"], env={"C": 7})
    assert project.run(near, checker=tables).code == 0
    expected = [["${root}", "{other}", str(project.root), "last"], "near", "7", str(project.root / "sub")]
    assert (project.root / "saw").read_text() == repr(expected)


@posix
def test_placeholders_stay_text_in_a_shell_string(project):
    project.temp = project.outside / "it's $(touch owned) {root}"
    project.temp.mkdir()
    project.env["TMPDIR"] = str(project.temp)
    words = ["a b", "$(touch owned)", "'; touch owned; '", "{args}"]
    script = checker(
        0, CLEAN, before=f"assert sys.argv[1] == os.environ['VERDICT_REPORT'] and len(sys.argv) == {2 + len(words)}"
    )
    assert project.run(control("c", "pass", shlex.join(script) + " {report} {args}", args=words)).code == 0
    assert list(project.root.iterdir()) == []


@posix
def test_a_string_stops_at_its_first_failure(project):
    assert project.run(control("c", "pass", "false\n" + shlex.join(checker(0, CLEAN)))).case["exit"] == 1


@pytest.mark.parametrize(("report", "outcome"), [("stdout", "ok"), ("output", "ok"), ("stderr", "broken")])
def test_a_stream_can_be_the_report(project, report, outcome):
    printing = python(f"print({native(VIOLATION)!r}); sys.exit(3)")
    silent = control("next", "detected", python("sys.exit(3)"), report=report)
    assert project.run(control("c", "detected", printing, report=report), silent).outcomes == [outcome, "broken"]


@pytest.mark.parametrize("files", [{}, {"out/report.json": "precious"}])
def test_a_fixed_report_path_is_left_as_it_was(project, files):
    project.write({"out/other": ""} | files)
    before = fingerprint(project.root)
    writes = python(f"assert not os.path.exists('report.json')\nopen('report.json', 'w').write({native(CLEAN)!r})")
    assert project.run(control("c", "pass", writes, cwd="out", report="report.json")).code == 0
    assert fingerprint(project.root) == before
    assert list(project.temp.iterdir()) == []


def test_only_selects_and_every_glob_must_match(project):
    controls = [holding(name) for name in ("lint[1]", "lint[2]", "tests")]
    assert list(project.run(*controls, flags=["--only", "lint[1]", "--only", "t*"]).cases) == ["lint[1]", "tests"]
    ran = project.run(*controls, flags=["--only", "lint*", "--only", "testz"])
    assert (ran.code, ran.results) == (2, None)
    assert "`testz` matches no control; did you mean `tests`?" in ran.err


def test_a_dry_run_lists_commands_and_starts_nothing(project):
    project.results_file.write_text("{}")
    ran = project.run(
        control("c", "pass", python("open('ran', 'w')"), args=["a b"], env={"MODE": "hush"}), flags=["--dry-run"]
    )
    assert (ran.code, ran.results, list(project.root.iterdir())) == (0, {}, [])
    assert "'a b'" in ran.out and "MODE" in ran.out and "hush" not in ran.out


def test_a_whole_run_warns_of_one_sided_checkers(project):
    tables = {"a": {"run": checker(0, CLEAN)}, "b": {"run": checker(3, VIOLATION)}}
    controls = control("a", "pass", checker="a"), control("b", "detected", checker="b")
    ran = project.run(*controls, checker=tables)
    assert ran.code == 0
    assert "checker `a` has no negative control" in ran.out and "checker `b` has no positive control" in ran.out
    assert "warning" not in project.run(*controls, checker=tables, flags=["--only", "a"]).out


@pytest.mark.parametrize(
    ("inner", "verdict"), [(checker(3, VIOLATION), "pass"), (checker(0, CLEAN), "detected"), (python("1/0"), "crashed")]
)
def test_the_gate_is_a_checker_under_another_gate(project, inner, verdict):
    project.run_words(control("inner", "detected", inner), holding("skipped", skip="later"))
    inner_manifest = project.manifest_file.rename(project.root / "inner.json")
    outer = control("outer", "pass", [*GATE, "run", str(inner_manifest), "--results", "{report}"])
    assert project.run(outer).case["verdict"] == verdict


def test_repeats_that_disagree_are_flaky_and_are_never_retried(project):
    count = "n = len(os.listdir()); open(str(n), 'w')"
    source = (
        f"{count}\nif n == 1:\n    {writing(native(CLEAN))}    sys.exit(0)\n{writing(native(VIOLATION))}sys.exit(3)"
    )
    ran = project.run(control("c", "detected", python(source), repeat=4), holding(repeat=2))
    assert (ran.code, ran.outcomes, len(list(project.root.iterdir()))) == (3, ["flaky", "ok"], 4)


def test_jobs_overlap_and_results_keep_the_manifests_order(project):
    waits = checker(
        3, VIOLATION, before="import time\nwhile not os.path.exists('go'): time.sleep(0.01)\nprint('a\\n' * 5000)"
    )
    frees = checker(3, VIOLATION, before="open('go', 'w'); print('b\\n' * 5000)")
    project.in_actions()
    ran = project.run(
        control("first", "detected", waits, timeout=60), control("second", "detected", frees), flags=["--jobs", "2"]
    )
    assert (ran.code, list(ran.cases)) == (0, ["first", "second"])
    log = ran.out.replace("\r", "")
    assert "| a\n" * 5000 in log and "| b\n" * 5000 in log


def test_controls_that_share_a_report_path_never_overlap(project):
    alone = checker(3, VIOLATION, before="import time; os.mkdir('busy'); time.sleep(0.1); os.rmdir('busy')")
    controls = [control(str(n), "detected", alone, report=path) for n, path in enumerate(["r.json", "./r.json"] * 2)]
    ran = project.run(*controls, flags=["--jobs", "4"])
    assert ran.outcomes == ["ok"] * 4, ran.err


@pytest.mark.parametrize(
    "flags", [["--jobs", "0"], ["--jobs", "many"], ["--shard", "0/2"], ["--shard", "3/2"], ["--shard", "1"]]
)
def test_a_bad_flag_exits_2_and_leaves_no_old_results(project, flags):
    assert project.run(holding(), flags=["--jobs", "auto"]).code == 0
    ran = project.run(holding(), flags=flags)
    assert (ran.code, ran.results) == (2, None)


def test_an_output_may_not_overwrite_the_manifest(project):
    assert project.run(holding(), flags=["--summary", project.manifest_file]).code == 2
    assert "holds" in project.manifest_file.read_text()
    project.write({"gate.toml": "[[control]]"})
    for slip in (project.manifest_file, project.root / "gate.toml"):
        assert project.gate("run", "--summary", slip).code == 2
        assert "control" in slip.read_text() and "Nothing ran" not in slip.read_text()


@posix
@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_progress_and_colour_unless_no_color(project, no_color):
    project.env |= {"TERM": "xterm", "NO_COLOR": no_color}
    waits = checker(3, VIOLATION, before="import time\nwhile not os.path.exists('go'): time.sleep(0.01)")
    reader, terminal = os.openpty()
    process = project.start(
        *project.run_words(holding(), control("slow", "detected", waits, timeout=60)), stdout=terminal
    )
    os.close(terminal)
    shown = b""
    while b"(exit" not in shown:
        shown += os.read(reader, 4096)
        if b"[1 of 2 done" in shown and b"running slow" in shown:
            project.write({"go": ""})
        time.sleep(0.01)
    assert project.finish(process).code == 0
    os.close(reader)
    assert (b"\x1b[32m" in shown) == (not no_color)
