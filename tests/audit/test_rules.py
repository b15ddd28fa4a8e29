"""What an audit takes for a check, and which shapes it warns of."""

import json

import pytest
from workflows import GATE_STEP, WORKFLOW, audit, indented, step_control, workflow

FILES = {
    "Makefile": "soft:\n\t-mypy\nchained:\n\tmypy; pytest\nhard:\n\tmypy\n\tpytest\n"
    "build:\n\tcp a b\nsmoke:\n\t./app\n",
    "package.json": json.dumps({"scripts": {"lint": "eslint .; tsc", "build": "tsc", "format": "prettier --write ."}}),
    "tox.ini": "[testenv]\nignore_outcome = true\ncommands = pytest\n",
    "loose.sh": "#!/bin/sh\nmypy\necho done\n",
    "strict.sh": "#!/bin/sh\nset -eu\nmypy\necho done\n",
    "own/action.yml": "inputs: {flags: {default: -q}}\nruns: {steps: [{run: 'flake8 ${{ inputs.flags }}'}]}",
    "fixing/ruff.toml": "fix = true\n",
    ".pre-commit-config.yaml": "repos: [{repo: x, hooks: [{id: ruff, args: [--fix]}, {id: black}]}]",
}
# For each rule, the steps that it warns of, and what it says.
WARNED = {
    "lost-failure": {
        "- run: pytest || true": "`|| true` follows it",
        "- run: make hard || echo failed": "`|| echo failed` follows it",
        "- run: rake ci || true": "`|| true` follows it",
        "- run: pytest | tee log": "piped into `tee` without `pipefail`",
        '- run: "set +e\\npytest\\necho done"': "`set +e`",
        '- run: "mypy && pytest\\necho done"': "before `&&`",
        '- {run: "cargo test\\ncargo doc", shell: pwsh}': "only the last one's exit code",
        '- {run: "mypy\\npytest", shell: "bash {0}"}': "has no `-e`",
        "- run: (cd a && pytest) || true": "`|| true` follows it",
        "- run: mypy & pytest & wait": "a bare `wait`",
        "- run: find . -exec shellcheck {} \\;": "`find` ignores",
        "- run: make soft": "begins with `-`",
        "- run: make chained": "one line of the Makefile",
        "- run: npm run lint": "`package.json`",
        "- run: tox": "`ignore_outcome`",
        "- run: ./loose.sh": "no `set -e`",
    },
    "only-reports": {
        "- run: flake8 --exit-zero": "Remove `--exit-zero`",
        "- run: semgrep scan": "Add `--error`",
        "- run: gofmt -l .": "test -z",
        "- uses: zizmorcore/zizmor-action@v1": "The action can pass",
        "- uses: reviewdog/action-shellcheck@v1": "`fail_level: any`",
        "- {uses: astral-sh/ruff-action@v4, with: {args: check --exit-zero}}": "The action can pass",
        "- {uses: golangci/golangci-lint-action@v9, with: {args: --issues-exit-code=0}}": "The action can pass",
        "- {uses: codespell-project/actions-codespell@v2, with: {only_warn: false}}": "Remove `only_warn`",
        "- {uses: $/own, with: {flags: --exit-zero}}": "`flake8 --exit-zero` can pass",
    },
    "passes-without-tests": {
        "- run: jest --passWithNoTests": "Remove `--passWithNoTests`",
        "- run: mvn test -DfailIfNoTests=false": "Remove that flag",
    },
    "fixes-itself": {
        "- run: ruff check --fix": "repairs what it finds",
        "- run: npm run format": "repairs what it finds",
        "- {uses: astral-sh/ruff-action@v4, with: {args: format}}": "The action repairs",
        "- {uses: psf/black@stable, with: {options: --verbose}}": "Add `--check`",
        "- {uses: crate-ci/typos@v1, with: {write_changes: true}}": "The action repairs",
        "- {run: ruff check, working-directory: fixing}": "`fixing/ruff.toml` sets `fix = true`",
    },
    "fixed-before": {
        '- run: gofumpt -w .\n- run: test -z "$(gofmt -l .)"': "repairs the files before",
    },
    "continue-on-error": {
        "- {run: pytest, continue-on-error: true}": "`continue-on-error: true`",
    },
    "other-code": {
        "- {uses: actions/checkout@v7, with: {repository: a/b}}\n- run: pytest": "checks out `repository: a/b`",
    },
    "never-runs": {
        "- {run: pytest, if: false}": "never runs",
    },
}
SOUND = [
    "- {run: pytest | tee log, shell: bash}",
    '- run: "set -o pipefail\\npytest | tee log"',
    '- run: "set +e\\npytest\\nstatus=$?\\nexit $status"',
    "- run: pytest || { echo failed; exit 1; }",
    "- run: pytest || pytest --last-failed",
    '- run: "rm -f old || true\\nmypy\\nmypy && pytest"',
    '- run: "if ! pytest; then\\n  exit 1\\nfi\\necho done"',
    '- {run: "if a; then mypy; else pytest; fi", shell: "bash {0}"}',
    "- run: make hard; ./strict.sh",
    '- run: "flake8 --select=E9\\nflake8 --exit-zero"',
    "- run: pre-commit run --all-files",
    "- run: ruff check --fix\n- run: git diff --exit-code",
    "- run: black . && git diff --exit-code",
    "- {run: ruff check --no-fix, working-directory: fixing}",
    "- {uses: zizmorcore/zizmor-action@v1, with: {advanced-security: false}}",
    "- {id: a, run: pytest, continue-on-error: true}\n- {run: exit 1, if: steps.a.outcome == 'failure'}",
    "- {run: pytest, if: github.event_name == 'push'}",
    "- {run: pytest | tee log, env: {SHELLOPTS: 'errexit:pipefail'}}",
    "- run: make smoke",
    '- {run: \'test -z "$(gofmt -l .)" || (gofmt -d .; exit 1)\', shell: "sh {0}"}',
    "- uses: ./own",
    "- uses: psf/black@stable",
    "- {uses: reviewdog/action-shellcheck@v1, with: {fail_level: error}}",
    "- {uses: astral-sh/ruff-action@v4, with: {args: format --check}}",
    "- {uses: codespell-project/actions-codespell@v2, with: {only_warn: '${{ vars.SOFT }}'}}",
    '- {run: ". ./common.sh; mypy; pytest", shell: "bash {0}"}',
    "- run: npm run test --if-present",
    "- run: mypy || (echo Fix the types; exit 1)",
    "- run: mypy & first=$!; pytest; wait $first",
    "- {name: Test the binary, run: ./dist/app --dry-run}",
    "- run: diff expected.txt actual.txt",
]
NO_CHECK = [
    "- run: npm ci && pip install pytest && make build",
    "- run: rake release; make deploy; cargo publish",
    "- run: black .\n- run: git commit -am format",
    "- run: ruff check --fix\n- uses: autofix-ci/action@v1",
    "- {uses: golangci/golangci-lint-action@v9, with: {install-only: true}}",
    "- run: if git diff --quiet; then echo same; fi",
    "- {name: Benchmark, run: pytest bench}",
    '- {name: Check the version, run: "./version.sh >> $GITHUB_OUTPUT"}',
]
READS = "steps: [{run: 'test \"${{ join(needs.*.result) }}\" = success'}]"
ON_A_FAILURE = "steps: [{run: exit 1, if: \"contains(needs.*.result, 'failure')\"}]"
AGGREGATORS = {
    f"needs: [other], if: always(), {READS}": "a failure of `check` misses it",
    "needs: [other], if: always(), steps: [{uses: re-actors/alls-green@v1}]": "a failure of `check` misses it",
    "needs: check, if: always(), steps: [{uses: re-actors/alls-green@v1, with: {allowed-failures: check}}]": "misses",
    "needs: [check], steps: [{run: 'true'}]": "a skipped job satisfies",
    "needs: [check], if: always(), steps: [{run: echo done}]": "can't fail",
    "needs: [check, other], if: always(), steps: [{run: 'test ${{ needs.other.result }} = success'}]": "can't fail",
    f"needs: [after], if: always(), {ON_A_FAILURE}": "can't fail",
    f"needs: [check], if: always(), {ON_A_FAILURE}": "",
    "needs: [check], if: always(), steps: [{run: 'echo ${{ needs.check.result }} >> $GITHUB_STEP_SUMMARY'}]": "",
    f"needs: [check, other], if: always(), {READS}": "",
    f"needs: [after], if: always(), {READS}": "",
    "needs: [other], if: needs.other.result == 'success', steps: [{run: ./deploy.sh}]": "",
    "needs: [other], if: '!failure()', steps: [{run: echo passed}]": "",
    f"needs: [check], if: always() && github.event_name == 'schedule', {READS}": "a skipped job satisfies",
    "needs: check, if: always(), steps: [{run: exit 1, if: needs.check.outcome == 'failure'}]": "can't fail",
    "needs: check, steps: [{uses: actions/checkout@v7}, {run: 'test ${{ needs.check.result }} = success'}]": "skipped",
    "needs: [other], steps: [{uses: a/deploy@v1}]": "",
    "needs: [other], if: failure(), steps: [{run: ./notify}]": "",
}


def audited(project, text):
    project.write({WORKFLOW: text, **FILES})
    results = audit(project).results
    assert results["problems"] == []
    return results["cases"]


def warnings(steps):
    return "\n".join(hazard for step in steps for hazard in step["hazards"])


@pytest.mark.parametrize(("rule", "steps"), [(rule, steps) for rule in WARNED for steps in WARNED[rule]])
def test_a_check_that_cannot_fail_is_warned_of(project, rule, steps):
    listed = audited(project, workflow(steps))
    assert WARNED[rule][steps] in warnings(listed)
    assert rule in [name for step in listed for name in step["rules"]]


def test_the_log_the_summary_and_the_annotation_name_the_rule(project):
    project.write({WORKFLOW: workflow("- run: pytest || true")})
    project.in_actions()
    ran = audit(project)
    assert (ran.out.count("[lost-failure]"), "\\[lost-failure\\]" in project.summary) == (2, True)
    assert ran.case["rules"] == ["lost-failure"]


def test_the_cause_of_a_bypassed_step_is_said_once_and_its_other_warnings_stay(project):
    project.write({WORKFLOW: workflow("- {id: lint, run: pytest || true, if: false}")})
    ran = audit(project, step_control())
    assert ran.case["rules"] == ["lost-failure", "never-runs", "no-gate-step"]
    assert (ran.out.count("never runs"), ran.out.count("`|| true` follows it")) == (1, 1)


@pytest.mark.parametrize("steps", SOUND)
def test_a_sound_check_is_listed_with_no_warning(project, steps):
    listed = audited(project, workflow(steps))
    assert (bool(listed), warnings(listed)) == (True, "")


@pytest.mark.parametrize("steps", NO_CHECK)
def test_installing_building_fixing_and_publishing_are_no_checks(project, steps):
    assert audited(project, workflow(steps)) == []


@pytest.mark.parametrize("job", AGGREGATORS)
def test_a_failure_must_reach_the_aggregating_job(project, job):
    others = "  other: {steps: [{run: make build}]}\n  after: {needs: check, steps: [{run: make build}]}\n"
    (step,) = audited(project, workflow("- run: pytest") + f"{others}  all: {{{job}}}\n")
    assert (AGGREGATORS[job] in warnings([step]), len(step["hazards"])) == (True, bool(AGGREGATORS[job]))


@pytest.mark.parametrize(("needs", "rule"), [("other", "misses-summing-job"), ("check", "summing-job-passes")])
def test_each_way_to_miss_the_summing_job_has_its_rule(project, needs, rule):
    jobs = f"  other: {{steps: [{{run: make build}}]}}\n  all: {{needs: {needs}, steps: [{{run: 'true'}}]}}\n"
    assert [step["rules"] for step in audited(project, workflow("- run: pytest") + jobs)] == [[rule]]


def test_a_job_that_only_holds_the_slow_ones_back_sums_nothing_up(project):
    jobs = "  basics: {needs: check, steps: [{run: exit 0}]}\n  slow: {needs: basics, steps: [{run: mypy}]}\n"
    assert warnings(audited(project, workflow("- run: pytest") + jobs)) == ""


def test_a_called_workflow_must_reach_its_callers_summing_job(project):
    project.write({".github/workflows/own.yml": workflow("- run: mypy", top="on: workflow_call\n")})
    jobs = f"  call: {{uses: $/.github/workflows/own.yml}}\n  all: {{needs: check, if: always(), {READS}}}\n"
    assert audited(project, workflow("- run: pytest") + jobs)[-1]["rules"] == ["misses-summing-job"]


SUMS_UP = "  all: {needs: check, steps: [{run: 'true'}]}\n"
# A step that has a control, the jobs after its own, the rule that warns, and whether that leaves the step uncovered.
CERTAIN = [
    ("ruff check --exit-zero" + GATE_STEP, "", "only-reports", True),
    ("ruff check --fix" + GATE_STEP, "", "fixes-itself", True),
    ("ruff check" + GATE_STEP, SUMS_UP, "summing-job-passes", True),
    ("ruff check" + GATE_STEP, "  b: {}\n" + SUMS_UP.replace("check", "b"), "misses-summing-job", True),
    (
        "ruff check" + GATE_STEP,
        "  b: {strategy: {matrix: {n: [1]}}}\n" + SUMS_UP.replace("check", "b"),
        "misses-summing-job",
        False,
    ),
    ("ruff check" + GATE_STEP, SUMS_UP.replace("'true'", "'./sum ${{ toJSON(needs) }}'"), "summing-job-passes", False),
    ("ruff check", "", "no-gate-step", True),
    ("ruff check" + GATE_STEP + "\n  continue-on-error: true", "", "no-gate-step", True),
    ("ruff check" + GATE_STEP + "\n  if: vars.GATE", "", "no-gate-step", False),
    ("ruff check || true" + GATE_STEP, "", "lost-failure", False),
    ("ruff check --exit-zero > log; grep -q passed log" + GATE_STEP, "", "only-reports", False),
    ("black $FLAGS ." + GATE_STEP, "", "fixes-itself", False),
    ("zizmor --format=sarif ." + GATE_STEP, "", "only-reports", False),
]


@pytest.mark.parametrize(("script", "jobs", "rule", "is_certain"), CERTAIN)
def test_a_rule_that_is_certain_leaves_the_step_uncovered_until_it_is_accepted(project, script, jobs, rule, is_certain):
    project.write({WORKFLOW: workflow(f"- id: lint\n  run: {script}") + jobs})
    ran = audit(project, step_control(), flags=["--strict"])
    assert (ran.code, ran.case["state"], ran.case["rules"]) == (3 * is_certain, "un" * is_certain + "covered", [rule])
    assert (f'`"rule: {rule}"`' in ran.case["reason"], audit(project, step_control()).code) == (is_certain, 0)
    accepted = audit(project, step_control(step={"allow": f"rule: {rule}"}), flags=["--strict"])
    assert (accepted.code, accepted.results["coverage"]) == (0, [])


@pytest.mark.parametrize(
    ("other", "listed"), [("pytest", ["Build", "pytest"]), ("tsc --noEmit", ["tsc --noEmit"]), ("npm run build", None)]
)
def test_a_build_is_a_check_where_it_is_the_only_type_check(project, other, listed):
    steps = f"- {{name: Build, run: npm run build}}\n- run: {other}"
    project.write({WORKFLOW: workflow(steps), "package.json": '{"scripts": {"build": "tsc && vite build"}}'})
    assert [case["step"] for case in audit(project).cases.values()] == (listed or ["Build", other])


def test_an_action_that_cannot_fail_is_uncovered_until_a_skip_says_why(project):
    project.write({WORKFLOW: workflow("- {id: lint, uses: psf/black@stable, with: {options: --diff}}")})
    assert [audit(project, *own).case["state"] for own in ([], [step_control(skip="advice")])] == [
        "uncovered",
        "unprovable",
    ]


@pytest.mark.parametrize(("trigger", "is_run"), [("schedule", True), ("release", False), ("workflow_dispatch", False)])
def test_a_schedule_is_the_only_other_event_that_is_sure_to_run_the_gate(project, trigger, is_run):
    project.write({WORKFLOW: workflow("- {id: lint, run: pytest}")})
    project.write({".github/workflows/gate.yml": workflow(GATE_STEP, top=f"on: {trigger}\n")})
    assert audit(project, step_control()).case["rules"] == ([] if is_run else ["no-gate-step"])


def test_the_gate_may_stand_in_a_local_action(project):
    project.write({WORKFLOW: workflow("- {id: lint, run: pytest}\n- uses: ./gate")})
    project.write({"gate/action.yml": "runs:\n  steps:\n" + indented(GATE_STEP, 4)})
    assert audit(project, step_control()).case["state"] == "covered"
