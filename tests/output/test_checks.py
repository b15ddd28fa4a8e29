"""A summary's first lines count the workflows' checks, and name those that are not proved."""

import re

from support import posix, real_tools, render
from workflows import WORKFLOW, audit, step_control, workflow, write_project

pytestmark = posix

STEPS = """
- {name: lint, run: ./lint.sh}
- {name: test, run: ./lint.sh}
- {name: types, run: mypy}
- {name: scan, uses: github/codeql-action/analyze@v4}
"""
RELEASE = "on: {release: {types: [published]}}\njobs: {release: {steps: [{run: pytest}]}}\n"
CONTROLS = [step_control("lint", "lint"), step_control("test", "test")]
NOT_PROVED = [
    "- Not proved, as there is no control: `mypy` in job `check`.",
    "- Not proved, as no control can run the step: `codeql` in job `check`.",
]


def shop(project, steps=STEPS):
    write_project(project, workflow(steps), **{".github/workflows/release.yml": RELEASE})
    project.in_actions()


def first_lines(project):
    return list(filter(None, project.summary.partition("\n|")[0].splitlines()))


def test_a_green_summary_counts_no_step_of_a_release_and_explains_no_failure(project):
    shop(project)
    ran = project.run(*CONTROLS)
    assert first_lines(project) == ["## ✅ 2 of 4 checks proved", *NOT_PROVED]
    assert ran.out.endswith("`codeql` in job `check`.\n2 of 4 checks proved (exit 0)\n")
    assert "`mypy` in job `check` is not proved, as there is no control." in ran.results["not_checked"]
    assert not re.search("❌|💥|bypassed|Exit", project.summary)
    assert "case $? in" in project.summary


def test_a_check_whose_control_did_not_run_is_not_called_proved(project):
    shop(project)
    project.run(*CONTROLS, flags=["--only", "lint"])
    left = "- Left to other runs of the gate: `test` in job `check`."
    assert first_lines(project) == ["## ✅ 1 of 3 checks proved", *NOT_PROVED, left]


def test_one_failed_control_is_enough_to_leave_its_check_unproved(project):
    shop(project)
    project.run(*CONTROLS, step_control("lint", "other", plant={"file": "a.txt", "append": "fine"}))
    failed = "- Not proved, as the control failed: `lint` in job `check`."
    assert first_lines(project) == ["## ❌ 1 of 3 controls failed; 1 of 4 checks proved", failed, *NOT_PROVED]
    assert "❌ means" in project.summary
    assert "💥" not in project.summary


def test_a_failure_gives_its_line_and_cause_then_the_mend_and_last_how_to_accept_it(project):
    shop(project, STEPS.replace("name: lint,", "name: lint, if: vars.LINT,"))
    project.write({"m.toml": f"[[control]]\n{AS_TOML}"})
    project.gate("run", "m.toml")
    (row,) = re.findall(r"(?m)^\| ❌.*", project.summary)
    in_order = ("`ci.yml:6`", "`if: vars.LINT`", "emove", "to `step.allow`", "<br>If the change is meant, run")
    assert re.search(".*".join(in_order), row)


AS_TOML = """\
id = "lint"
step = { workflow = "ci.yml", job = "check", name = "lint" }
plant = { file = "a.txt", append = "FIXME" }
finding = { message = "unfinished work" }
expect = "detected"
"""


def test_merged_shards_count_as_one_run_does(project):
    shop(project)
    whole = project.run(*CONTROLS).results
    for number in (1, 2):
        project.run(*CONTROLS, flags=["--shard", f"{number}/2"])
        project.results_file.rename(project.outside / f"{number}.json")
    (project.root / WORKFLOW).unlink()
    project.in_actions()
    merged = project.gate("merge", "../1.json", "../2.json", "--results", project.results_file).results
    assert first_lines(project) == ["## ✅ 2 of 4 checks proved", *NOT_PROVED]
    assert (merged.keys(), merged["not_checked"]) == (whole.keys(), whole["not_checked"])


def test_the_audit_counts_in_the_same_way_and_says_a_shared_reason_once(project):
    shop(project)
    audit(project, *CONTROLS)
    assert first_lines(project)[0] == "## 🔎 0 of 4 checks covered, 4 not proved"
    project.in_actions()
    audit(project, *CONTROLS, flags=["--strict"])
    assert first_lines(project)[0].startswith("## ❌ The audit fails on 3 steps; ")
    assert project.summary.count("No gate step seems to run") == 1
    assert not re.search("uncovered|unprovable|skipped|bypassed", project.summary)


@real_tools
def test_the_name_of_a_check_stays_text_and_its_secret_is_masked(project):
    project.env["API_TOKEN"] = "hunter22"
    shop(project, STEPS + "- {name: 'test <b>x</b> | hunter22', run: ./other.sh}")
    ran = project.run(*CONTROLS)
    assert "<code>test &lt;b&gt;x&lt;/b&gt; | ***</code>" in render(project.summary)
    assert "hunter22" not in project.summary + ran.out + str(ran.results)
