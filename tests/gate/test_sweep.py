"""A sweep's runs: which files it calls seen or blind, and when it gives no list."""

import json
import os

import pytest
from support import control, fingerprint, posix, python
from sweeps import FILES, check, runs, sweep_control, write_project

pytestmark = posix


def test_with_nothing_blind_it_is_the_baseline_one_run_and_two_files_alone(project):
    """Nothing shows that a checker of the user's own has no threshold."""
    write_project(project)
    project.commit()
    before = fingerprint(project.root)
    case = project.run(sweep_control()).case
    assert (case["outcome"], case["swept"], case["blind"], runs(project)) == ("ok", 5, [], 4)
    assert case["reason"] == "The checker sees 5 of 5 files."
    assert fingerprint(project.root) == before


def test_files_are_blind_only_after_a_run_passed_with_their_fault(project):
    write_project(project)
    ran = project.run(sweep_control(check("'src/*'")))
    assert (ran.code, ran.case["outcome"], ran.case["verdict"], runs(project)) == (3, "missed", "pass", 5)
    assert ran.case["blind"] == ["a.txt", "docs/b.txt", "docs/deep/c.txt"]
    assert ran.case["to_accept"] == ["a.txt", "docs/**"]


def test_a_check_that_stops_at_its_first_finding_only_takes_longer(project):
    write_project(project)
    case = project.run(sweep_control(check("--first 'src/*' 'docs/*.txt'"))).case
    assert (case["blind"], runs(project)) == (["a.txt", "docs/deep/c.txt"], 8)


def test_a_check_that_sees_nothing_is_offered_no_except(project):
    write_project(project)
    case = project.run(sweep_control(check("none"))).case
    assert (case["blind"], "to_accept" in case, runs(project)) == (list(FILES), False, 2)


ONLY_DOCS_FAULTY = "if grep -q BAD docs/b.txt && ! grep -q BAD src/d.txt; then %s; fi; " + check("'src/*'")


@pytest.mark.parametrize(
    ("run", "outcome"),
    [
        (ONLY_DOCS_FAULTY % "exit 1", "broken"),
        (ONLY_DOCS_FAULTY % "kill -9 $$", "broken"),
        (ONLY_DOCS_FAULTY % "echo 'src/d.txt: unfinished'; exit 1", "broken"),
        (ONLY_DOCS_FAULTY % "echo 'docs/b.txt: other'; exit 1", "broken"),
        (ONLY_DOCS_FAULTY % "echo 'docs/b.txt: unfinished'; exit 127", "broken"),
        (ONLY_DOCS_FAULTY % "echo 'docs/b.txt: unfinished'", "bypassed"),
        (f"{check()} || true", "bypassed"),
    ],
    ids=["silent", "killed", "no new file", "another rule", "crash code", "hidden later", "hidden at once"],
)
def test_a_run_that_broke_or_was_hidden_gives_no_list(project, run, outcome):
    write_project(project)
    case = project.run(sweep_control(run, pattern=r"^(?P<file>.+): (?P<id>\w+)")).case
    assert (case["outcome"], case["swept"], "blind" in case) == (outcome, 5, False), case["reason"]
    assert "+BAD" in case["diff"]


def test_a_failed_baseline_plants_nothing(project):
    write_project(project)
    project.write({"a.txt": "BAD\n"})
    case = project.run(sweep_control()).case
    assert (case["outcome"], "blind" in case, runs(project)) == ("baseline-failed", False, 1)


def test_the_timeout_bounds_all_runs_together(project):
    """No single run lasts as long as the timeout."""
    write_project(project, [f"{number}.txt" for number in range(40)])
    case = project.run(
        sweep_control(f"if grep -q BAD *.txt; then sleep 0.2; fi; {check('--first *.txt')}", timeout=3)
    ).case
    assert (case["outcome"], "blind" in case) == ("broken", False)
    assert "The sweep timed out after 3 s" in case["reason"]


@pytest.mark.parametrize(
    "keys",
    [
        {"pattern": "", "finding": {"message": "unfinished {n}"}},
        {"pattern": "(?P<id>unfinished) (?P<message>.*)", "finding": {"id": "unfinished", "message": "{n}"}},
        {"pattern": r"unfinished (?P<id>\d+)", "finding": "{n}"},
        {"pattern": "(?P<id>unfinished) (?P<message>.*)"},
    ],
    ids=["no pattern", "in the message", "in the id", "not in the finding"],
)
def test_a_number_shows_the_file_where_the_report_names_none(project, keys):
    """With 12 files, the first one's number must not be found in the twelfth's."""
    write_project(project, [f"{number:02}.txt" for number in range(12)])
    case = project.run(sweep_control(check("'*[1-9].txt' 10.txt"), sweep={"append": "BAD{n}\n"}, **keys)).case
    assert case["blind"] == ["00.txt"], case["reason"]


def test_a_number_outweighs_the_name_of_the_file_that_included_it(project):
    write_project(project, ["a.txt", "b.txt"])
    run = f"set -o pipefail; {check('b.txt')} | sed s/b.txt/a.txt/"
    assert project.run(sweep_control(run, sweep={"append": "BAD{n}\n"})).case["blind"] == ["a.txt"]


def test_every_matcher_of_a_list_must_show_the_file(project):
    write_project(project, ["a.txt", "b.txt"])
    run = f"grep -q BAD a.txt && echo 'a.txt: other'; {check()}"
    keys = {"pattern": r"^(?P<file>.+): (?P<id>\w+)", "finding": ["unfinished", "other"]}
    case = project.run(sweep_control(run, **keys)).case
    assert (case["outcome"], "the fault in 1 file (`b.txt`)" in case["reason"]) == ("broken", True)


def test_a_finding_that_does_not_fail_ci_leaves_its_file_blind(project):
    write_project(project, ["a.txt", "b.txt"])
    run = f"{check('b.txt')} | sed 's/^/warning /'; {check('a.txt')}"
    pattern = r"^(?:(?P<level>warning) )?(?P<file>.+): (?P<id>unfinished)"
    case = project.run(sweep_control(run, pattern=pattern, levels=["error"])).case
    assert (case["blind"], "at a level that does not fail CI" in case["reason"]) == (["b.txt"], True)


@pytest.mark.parametrize(
    ("files", "outcome", "blind"),
    [
        (["web/src/a.txt", "b.txt"], "missed", ["b.txt"]),
        (["web/a.txt", "api/a.txt"], "missed", ["api/a.txt"]),
        (["web/a.txt", "a.txt"], "missed", ["a.txt"]),
    ],
    ids=["one file ends so", "two files end so", "another file has that path"],
)
def test_a_path_from_another_folder_counts_only_if_it_can_mean_one_file(project, files, outcome, blind):
    write_project(project, files)
    case = project.run(sweep_control("cd web; " + check().replace("check.py", "../check.py"))).case
    assert (case["outcome"], case.get("blind")) == (outcome, blind)


def test_a_path_that_begins_above_the_tools_folder_is_traced(project):
    write_project(project, ["bin/a.txt", "tools/a.txt", "z.txt"])
    case = project.run(sweep_control("cd tools; " + check("../bin/* *").replace("check.py", "../check.py"))).case
    assert case["blind"] == ["z.txt"], case["reason"]


def test_packages_whose_files_have_the_same_names_are_told_apart(project):
    write_project(project, [f"{package}/src/{name}.txt" for package in ("a", "b", "c") for name in ("index", "util")])
    each = check().replace("check.py", "../check.py")
    case = project.run(sweep_control(f"for package in a c; do (cd $package; {each}); done")).case
    assert case["blind"] == ["b/src/index.txt", "b/src/util.txt"]


def test_a_file_is_seen_through_a_link_to_it(project):
    write_project(project, ["bin/a.txt", "real/b.txt", "real/c.txt"])
    (project.root / "bin/tool").symlink_to("../real/b.txt")
    assert project.run(sweep_control(check("'bin/*'"))).case["blind"] == ["real/c.txt"]


def test_a_native_checker_needs_no_finding(project):
    write_project(project)
    source = """import glob, json
cases = [{"id": "r", "file": p, "ok": "BAD" not in open(p).read(), "violation": None} for p in glob.glob("src/*")]
cases = [case if case["ok"] else case | {"violation": "bad"} for case in cases]
json.dump({"final": True, "cases": cases}, open(os.environ["VERDICT_REPORT"], "w"))
sys.exit(0 if all(case["ok"] for case in cases) else 3)"""
    sweep = {"files": "**/*.txt", "except": "docs", "append": "BAD"}
    assert project.run(control("c", "detected", python(source), sweep=sweep)).case["blind"] == ["a.txt"]


def test_repeat_runs_the_whole_sweep_again(project):
    write_project(project)
    case = project.run(sweep_control(check("'src/*'"), repeat=2)).case
    assert (case["outcome"], len(case["blind"]), runs(project)) == ("missed", 3, 9)


@pytest.mark.parametrize("later", ["'**/*.txt'", "'docs/*.txt'"], ids=["nothing blind", "other files blind"])
def test_repeats_that_disagree_are_flaky_and_accuse_no_file(project, later):
    write_project(project)
    run = f'if [ "$(cat "$RUNS")" \\< xxxxx ]; then {check("src/*")}; else {check(later)}; fi'
    case = project.run(sweep_control(run, repeat=2)).case
    assert (case["outcome"], "blind" in case) == ("flaky", False)


@pytest.mark.parametrize(("keys", "status"), [({}, ""), ({"commit": False}, "M  a.txt\n")])
def test_the_fault_is_committed_unless_the_control_says_otherwise(project, keys, status):
    write_project(project, ["a.txt"])
    project.commit()
    run = f"git status --porcelain > {project.outside}/status; {check()}"
    lines = {"format": "lines", "report": "stdout", "exit": {"detected": [1]}}
    assert project.run(sweep_control(run, **lines | keys)).code == 0
    assert (project.outside / "status").read_text() == status


def test_jobs_and_shards_give_the_same_cases_and_summary(project):
    write_project(project)
    controls = [sweep_control(check(f"'{glob}'"), glob) for glob in ("**/*.txt", "src/*", "*.txt")]

    def cases_and_details(ran):
        summary = (project.outside / "summary").read_text()
        return [case | {"seconds": 0} for case in ran.results["cases"]], summary[summary.index("<details") :]

    summary = f"--summary={project.outside}/summary"
    whole = cases_and_details(project.run(*controls, flags=["--jobs=3", summary]))
    (project.outside / "shards").mkdir()
    for number in (1, 2):
        ran = project.run(*controls, flags=[f"--shard={number}/2"])
        (project.outside / f"shards/{number}.json").write_text(json.dumps(ran.results))
    merged = project.gate("merge", project.outside / "shards", "--results", project.results_file, summary)
    assert cases_and_details(merged) == whole
    assert [len(case["blind"]) for case in whole[0]] == [0, 3, 4]


def test_a_dry_run_counts_the_files_and_starts_nothing(project):
    write_project(project)
    ran = project.run(sweep_control(sweep={"except": ["docs/**", "gone"]}), flags=["--dry-run"])
    assert (ran.code, os.path.exists(project.env["RUNS"])) == (0, False)
    assert "append a fault to 3 files. `except` leaves out `docs/**` (2 files)." in ran.out
    assert "In `except`, `gone` matches none" in ran.out
    stale = project.run(sweep_control(sweep={"files": "*.md"}), flags=["--dry-run"])
    assert (stale.code, "would be `not-planted`. No file matches `*.md`" in stale.err) == (2, True)
