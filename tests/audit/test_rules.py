"""What an audit takes for a check, and which shapes it warns of."""

import json

import pytest
from workflows import WORKFLOW, audit, step_control, workflow

FILES = {
    "Makefile": "soft:\n\t-mypy\nchained:\n\tmypy; pytest\nhard:\n\tmypy\n\tpytest\n"
    "build:\n\tcp a b\nsmoke:\n\t./app\n",
    "package.json": json.dumps({"scripts": {"lint": "eslint .; tsc", "build": "tsc", "format": "prettier --write ."}}),
    "tox.ini": "[testenv]\nignore_outcome = true\ncommands = pytest\n",
    "loose.sh": "#!/bin/sh\nmypy\necho done\n",
    "strict.sh": "#!/bin/sh\nset -eu\nmypy\necho done\n",
    "fixing/ruff.toml": "fix = true\n",
    ".pre-commit-config.yaml": "repos: [{repo: x, hooks: [{id: ruff, args: [--fix]}, {id: black}]}]",
}
# For each rule, the steps that it warns of, and what it says.
WARNED = {
    "lost-failure": {
        "- run: pytest || true": "`|| true` follows it",
        "- run: make hard || echo failed": "`|| echo failed` follows it",
        "- run: just ci || true": "`|| true` follows it",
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
    },
    "passes-without-tests": {
        "- run: jest --passWithNoTests": "Remove `--passWithNoTests`",
        "- run: mvn test -DfailIfNoTests=false": "Remove that flag",
    },
    "fixes-itself": {
        "- run: ruff check --fix": "repairs what it finds",
        "- run: npm run format": "repairs what it finds",
        "- {run: ruff check, working-directory: fixing}": "`fixing/ruff.toml` sets `fix = true`",
    },
    "fixed-before": {
        '- run: gofumpt -w .\n- run: test -z "$(gofmt -l .)"': "repairs the files before",
    },
    "continue-on-error": {
        "- {run: pytest, continue-on-error: true}": "`continue-on-error: true`",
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
    '- {run: ". ./common.sh; mypy; pytest", shell: "bash {0}"}',
    "- run: npm run test --if-present",
    "- run: mypy & first=$!; pytest; wait $first",
    "- {name: Test the binary, run: ./dist/app --dry-run}",
    "- run: diff expected.txt actual.txt",
]
NO_CHECK = [
    "- run: npm ci && pip install pytest && make build",
    "- {name: Build, run: npm run build}",
    "- run: just release; make deploy; cargo publish",
    "- run: black .\n- run: git commit -am format",
    "- run: ruff check --fix\n- uses: autofix-ci/action@v1",
    "- run: if git diff --quiet; then echo same; fi",
    "- {name: Benchmark, run: pytest bench}",
    '- {name: Check the version, run: "./version.sh >> $GITHUB_OUTPUT"}',
]
READS = "steps: [{run: 'test \"${{ join(needs.*.result) }}\" = success'}]"
AGGREGATORS = {
    f"needs: [other], if: always(), {READS}": "a failure of `check` misses it",
    "needs: [other], if: always(), steps: [{uses: re-actors/alls-green@v1}]": "a failure of `check` misses it",
    "needs: check, if: always(), steps: [{uses: re-actors/alls-green@v1, with: {allowed-failures: check}}]": "misses",
    "needs: [check], steps: [{run: 'true'}]": "a skipped job satisfies",
    "needs: [check], if: always(), steps: [{run: echo done}]": "can't fail",
    f"needs: [check, other], if: always(), {READS}": "",
    f"needs: [after], if: always(), {READS}": "",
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
