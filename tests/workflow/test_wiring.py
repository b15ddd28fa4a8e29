"""Whether a change reaches a step, and its failure the run."""

import json
import re

import pytest
from support import needs
from workflows import GATE_STEP, WORKFLOW, audit, step_control, with_gate_step, workflow

BOTH = "[push, pull_request]"
LINT = "- id: lint\n  run: pytest"
SOFT = f"{LINT}\n  continue-on-error: true"
FAILED = "steps.lint.outcome == 'failure'"
CALLER = ".github/workflows/caller.yml"


def when(condition, before=""):
    return f"{before}\n{LINT}\n  if: {json.dumps(condition)}"


def checkout(inputs):
    return f"- {{uses: actions/checkout@v7, with: {{{inputs}}}}}\n"


def flow(steps=LINT, job="", on=BOTH, jobs=""):
    return workflow(steps, job, f"on: {on}\n") + "".join(f"  {line}\n" for line in jobs.splitlines())


OUTPUT = "a: {outputs: {go: '${{ steps.s.outputs.go }}'}, steps: [{id: %s, run: x}]}"
YES = {
    "the event's name": flow(when("github.event_name != 'schedule' && !startsWith(github.ref, 'refs/tags/')")),
    "a pull request's refs": flow(when("github.head_ref && github.base_ref == 'main'"), on="pull_request"),
    "the default branch": flow(when("github.ref == 'refs/heads/main'"), on="{push: {branches: [main]}}"),
    "the type": flow(
        when("github.event.action != 'closed'"), on="{pull_request: {types: [opened, synchronize, closed]}}"
    ),
    "a variable": flow(when("env.LINT == 'on'"), "env: {LINT: on}"),
    "a variable that is the text false": flow(when("env.LINT"), "env: {LINT: '${{ false }}'}"),
    "the system": flow(when("runner.os == 'Linux'")),
    "one leg": flow(when("matrix.n == 2"), "strategy: {matrix: {n: [1, 2]}}"),
    "a soft leg beside it": flow(job="continue-on-error: ${{ matrix.n == 1 }}\nstrategy: {matrix: {n: [1, 2]}}"),
    "text beside an expression": flow(when("${{ false }} && false")),
    "an earlier step passed": flow(when("steps.a.outcome == 'success'", "- {id: a, run: x}")),
    "always after a skipped job": flow(job="needs: a\nif: always()", jobs="a: {if: false}"),
    "the result of a job": flow(job="needs: A\nif: always() && needs.a.result == 'success'", jobs="a: {}"),
    "one stale filter of two": flow(on="{push: {branches: [master]}, pull_request: }"),
    "every other branch": flow(on="{push: {branches-ignore: [main]}}"),
    "a filter for other bases": flow(on="{push: {branches: [main]}, pull_request: {branches: ['release/**']}}"),
    "a side folder that it works in": flow(
        checkout("ref: v1") + checkout("path: pr") + LINT + "\n  working-directory: pr/api"
    ),
    "a side folder that is installed": flow(
        checkout("repository: a/b") + checkout("path: pr") + "- run: pip install ./pr\n" + LINT
    ),
    "git comes back": flow(checkout("") + "- run: git checkout main; make base\n- run: git checkout -\n" + LINT),
    "git in another clone": flow("- run: git clone a b; cd b; git checkout main\n" + LINT),
    "git in another folder": flow("- {run: git checkout main, working-directory: b}\n" + LINT),
    "git takes one file": flow(checkout("") + "- run: git checkout main -- a; git checkout -b main\n" + LINT),
    "git only moves the branch": flow(checkout("") + "- run: git reset origin/main\n" + LINT),
    "the merge queue": flow(on="merge_group"),
    "raised by a condition": flow(f"{SOFT}\n- {{if: {FAILED}, run: exit 1}}"),
    "raised by a test": flow(
        f"{SOFT}\n- {{run: 'test \"$A\" = success', env: {{A: '${{{{ steps.lint.outcome }}}}'}}}}"
    ),
    "raised for any step": flow(f"{SOFT}\n- if: contains(steps.*.outcome, 'failure')\n  run: 'false'"),
    "raised by a script": flow(
        f"{SOFT}\n- if: {FAILED}\n  uses: actions/github-script@v8\n  with:\n    script: core.setFailed('a')"
    ),
    "the head": flow(checkout("ref: '${{ github.event.pull_request.head.sha || github.sha }}'") + LINT),
    "the head's branch": flow(
        checkout("ref: '${{ github.head_ref }}', repository: '${{ github.event.pull_request.head.repo.full_name }}'")
        + LINT
    ),
    "the merge": flow(checkout("ref: 'refs/pull/${{ github.event.number }}/merge'") + LINT, on="pull_request_target"),
    "the only branch": flow(checkout("ref: main") + LINT, on="{push: {branches: [main]}}"),
    "another repository beside it": flow(checkout("") + checkout("repository: a/b, path: b") + LINT),
}
# Each has the entries of `allow` that its reasons offer, one after the other.
UNKNOWN = {
    "who opened it": (flow(when("${{ github.actor != 'bot' }}")), ["github.actor != 'bot'"]),
    "one event of two": (flow(when("github.event_name == 'push'")), ["github.event_name == 'push'"]),
    "one pull request": (flow(when("github.ref != 'refs/pull/7/merge'")), ["github.ref != 'refs/pull/7/merge'"]),
    "an output": (flow(when("steps.a.outputs.go", "- {id: a, run: x}")), ["steps.a.outputs.go"]),
    "a job's output": (flow(job="needs: a\nif: needs.a.outputs.go", jobs=OUTPUT % "s"), ["needs.a.outputs.go"]),
    "an overwritten variable": (flow(when("env.A", "- run: echo A= >> $GITHUB_ENV"), "env: {A: 1}"), ["env.A"]),
    "a new function": (flow(when("future(1)")), ["future(1)"]),
    "a job before a needed one": (
        flow(job="needs: b", jobs="a: {if: vars.A}\nb: {needs: a, if: always()}"),
        ["vars.A"],
    ),
    "both keys": (flow(when("vars.A"), "continue-on-error: ${{ vars.A }}"), ["vars.A", "continue-on-error: vars.A"]),
    "a retry": (flow(f"{SOFT}\n- {{if: {FAILED}, run: ./again}}"), ["continue-on-error: true"]),
    "a ref that is not known": (flow(checkout("ref: '${{ vars.REF }}'") + LINT), ["ref: vars.REF"]),
    "main for every branch": (flow(checkout("ref: main") + LINT, on="push"), ["ref: main"]),
    "main for a pull request": (flow(checkout("ref: main") + LINT, on="pull_request"), ["ref: main"]),
    "a later checkout": (flow(checkout("") + checkout("ref: v1") + LINT), ["ref: v1"]),
    "another repository": (flow(checkout("repository: a/b") + LINT), ["ref: a/b"]),
    "a schedule": (flow(on="{schedule: [{cron: '0 0 * * *'}], workflow_dispatch: }"), ["on: schedule"]),
    "a schedule's step": (flow(when("github.event_name == 'schedule'"), on="[push, schedule]"), ["on: schedule"]),
    "tags": (flow(on="{push: {tags: ['v*']}}"), ["on: push"]),
    "no caller": (flow(on="workflow_call"), ["on: workflow_call"]),
    "a label": (flow(on="{pull_request: {types: [labeled]}}"), ["on: pull_request"]),
    "another branch": (flow(on="{pull_request: {branches: [develop]}}"), ["branch: develop"]),
    "a stale pull request": (
        flow(on="{push: {branches: [main]}, pull_request: {branches: [master]}}"),
        ["branch: master"],
    ),
    "a type and a branch": (
        flow(on="{pull_request: {types: [opened], branches: [dev]}}"),
        ["on: pull_request", "branch: dev"],
    ),
    "a branch in a condition": (
        flow(when("github.base_ref == 'dev'"), on="{pull_request: {branches: [main, dev]}}"),
        ["branch: dev"],
    ),
    "all branches but one": (flow(when("github.ref_name != 'main'"), on="push"), ["github.ref_name != 'main'"]),
    "the change in a side folder": (flow(checkout("ref: v1") + checkout("path: pr") + LINT), ["ref: v1"]),
    "a repository and a ref": (flow(checkout("repository: a/b, ref: v1") + LINT), ["ref: a/b", "ref: v1"]),
    "a leg that may be excluded": (
        flow(when("matrix.n == 2"), "strategy: {matrix: {n: [1, 2], exclude: [{n: '${{ vars.N }}'}]}}"),
        ["matrix.n == 2"],
    ),
    "git goes to the base": (flow(checkout("") + "- run: git checkout origin/main\n" + LINT), ["ref: origin/main"]),
    "git resets to it": (flow("- run: git reset --hard main\n" + LINT), ["ref: main"]),
    "the base beside a push": (flow(on="[push, pull_request_target]"), ["on: push"]),
}
# Each has the line to blame, and its condition, which `allow` lists in vain.
NO = {
    "false": (flow(when("false")), "if:", "false"),
    "soft": (flow(SOFT), "continue-on-error:", "true"),
    "soft on its only event": (flow(job="continue-on-error: ${{ github.ref }}"), "continue-on-error:", "github.ref"),
    "a trigger that is gone": (flow(when("github.event.number"), on="push"), "if:", "github.event.number"),
    "a variable": (flow(when("env.A == 'on'"), "env: {A: off}"), "if:", "env.A == 'on'"),
    "a renamed step": (flow(when("steps.a.outputs.go", "- {id: b, run: x}")), "if:", "steps.a.outputs.go"),
    "a renamed output": (flow(job="needs: a\nif: needs.a.outputs.go", jobs=OUTPUT % "t"), "if:", "needs.a.outputs.go"),
    "a job that is not needed": (flow(job="if: needs.a.outputs.go", jobs=OUTPUT % "s"), "if:", "needs.a.outputs.go"),
    "a needed job": (flow(job="needs: a", jobs="a: {if: false}"), "a: {", "false"),
    "a leg's type": (flow(when("matrix.a == 'true'"), "strategy: {matrix: {a: [true]}}"), "if:", "matrix.a == 'true'"),
    "the system": (flow(when("runner.os == 'macOS'")), "if:", "runner.os == 'macOS'"),
    "only told": (flow(f"{SOFT}\n- {{if: {FAILED}, run: echo no}}"), "continue-on-error:", "true"),
    "only uploaded": (flow(f"{SOFT}\n- {{if: {FAILED}, uses: a/upload@v1}}"), "continue-on-error:", "true"),
    "raised softly": (
        flow(f"{SOFT}\n- {{if: {FAILED}, run: exit 1, continue-on-error: true}}"),
        "continue-on-error:",
        "true",
    ),
    "an output that no job needs": (
        flow(SOFT, "outputs: {a: '${{ steps.lint.outcome }}'}"),
        "continue-on-error:",
        "true",
    ),
    "the conclusion": (
        flow(f"{SOFT}\n- {{if: steps.lint.conclusion == 'failure', run: exit 1}}"),
        "continue-on-error:",
        "true",
    ),
    "a late checkout": (flow(f"{LINT}\n{checkout('')}"), "actions/checkout", "${{ }}"),
    "the base": (flow(checkout("") + LINT, on="pull_request_target"), "actions/checkout", "x"),
    "no file": (flow(on="\n  push:\n    paths: [gone/**]"), "paths:", "x"),
    "no later push": (flow(on="\n  pull_request:\n    types: [opened]"), "types:", "x"),
}


@pytest.fixture
def on_main(project):
    (project.outside / "event.json").write_text('{"repository": {"default_branch": "main"}}')
    project.env["GITHUB_EVENT_PATH"] = str(project.outside / "event.json")
    return project


def audited(project, text, *allow):
    project.write({WORKFLOW: text})
    return audit(project, step_control(step={"allow": allow})).cases["ci.yml/check/lint"]


def offered(case):
    return json.loads(f"[{re.search(r'by adding `(.*)` to `step.allow`', case['reason'])[1]}]")


@pytest.mark.parametrize("text", YES.values(), ids=YES)
def test_a_step_that_is_sure_to_count_needs_no_entry(on_main, text):
    case = audited(on_main, text)
    assert case["rules"] == ["no-gate-step"], case["reason"]
    assert case["state"] != "bypassed", case["reason"]


@pytest.mark.parametrize(("text", "entries"), UNKNOWN.values(), ids=UNKNOWN)
def test_the_reason_offers_the_entry_that_accepts_it(on_main, text, entries):
    allow = []
    while (case := audited(on_main, text, *allow))["state"] == "bypassed" and len(allow) < 3:
        allow += offered(case)
    assert allow == entries


@pytest.mark.parametrize(("text", "line", "condition"), NO.values(), ids=NO)
def test_a_step_that_no_change_reaches_is_bypassed_whatever_condition_is_allowed(on_main, text, line, condition):
    ran = on_main.write({WORKFLOW: text}) or on_main.run(
        step_control(step={"allow": [condition, f"continue-on-error: {condition}"]})
    )
    assert (ran.code, ran.case["outcome"]) == (3, "bypassed")
    assert line in text.split("\n")[ran.case["line"] - 1]
    without_a_control = audit(on_main).results["cases"][0]
    assert (without_a_control["state"], len(without_a_control["rules"])) == ("uncovered", 1)
    planned = on_main.gate("init", "--dry-run").out
    assert re.search(r"(?m)^RED +check/pytest: .*CI would stay green", planned)


def test_an_entry_is_matched_by_its_key_and_its_words(on_main):
    text = flow(when("vars.A &&\n  vars.B"))
    entries = ["${{ vars.A && vars.B }} ", "continue-on-error: vars.A && vars.B", "vars.A"]
    assert [audited(on_main, text, entry)["state"] == "bypassed" for entry in entries] == [False, True, True]


@pytest.mark.parametrize("on", ["workflow_dispatch", "pull_request_target"])
def test_no_reason_advises_a_trigger_or_a_ref_that_would_be_a_danger(on_main, on):
    reason = audited(on_main, flow(checkout("") + LINT + "\n- run: twine upload dist/*", on=on))["reason"]
    assert reason.startswith("CI would stay green.")
    assert not re.search(r"`pull_request`|\bref\b", reason)


CALLED = flow(
    when("inputs.lint && inputs.name == 'a'"),
    on="\n  workflow_call:\n    inputs: {lint: {type: boolean}, name: {default: a}}",
)


@pytest.mark.parametrize(
    ("on", "keys", "file"),
    [
        ("push", "with: {lint: true}", None),
        ("push", "strategy: {matrix: {a: [false, true]}}, with: {lint: '${{ matrix.a }}'}", None),
        ("push", "with: {lint: false}", WORKFLOW),
        ("push", "with: {lint: true, name: b}", WORKFLOW),
        ("push", "with: {lint: true}, if: false", CALLER),
        ("{push: {branches: [old]}}", "with: {lint: true}", CALLER),
        ("schedule", "with: {lint: true}", WORKFLOW),
    ],
)
def test_a_reusable_workflow_is_followed_to_its_callers(on_main, on, keys, file):
    on_main.write({CALLER: f"on: {on}\njobs:\n  call: {{uses: ./.github/workflows/ci.yml, {keys}}}\n"})
    case = audited(on_main, CALLED)
    assert (case["file"] if case["state"] == "bypassed" else None) == file


def test_circles_of_calls_and_of_needs_end(on_main):
    calls = "".join(f"again{number}: {{uses: $/.github/workflows/ci.yml, needs: check}}\n" for number in range(4))
    text = flow(job="needs: again0", on="[push, workflow_call]", jobs=calls)
    assert audited(on_main, text)["state"] != "bypassed"


@pytest.mark.parametrize(
    ("commands", "branch"),
    [
        (["branch master"], "master"),
        (["branch master", "update-ref refs/remotes/origin/main HEAD"], "main"),
        (
            [
                "branch main",
                "update-ref refs/remotes/origin/v2 HEAD",
                "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/v2",
            ],
            "v2",
        ),
        ([], None),
    ],
)
def test_without_an_event_git_names_the_default_branch(project, commands, branch):
    needs("git")
    project.commit()
    for command in ("branch -M topic", *commands):
        project.call("git", *command.split())
    texts = {name: flow(on=f"{{push: {{branches: [{name}]}}}}") for name in ("main", "master", "v2")}
    cases = {name: audited(project, text) for name, text in texts.items()}
    assert [name for name, case in cases.items() if case["state"] != "bypassed"] == [branch] * bool(branch)
    if not branch:
        assert audited(project, texts["v2"], *offered(cases["v2"]))["state"] != "bypassed"
        assert audited(project, flow(on="{push: {branches: [v2]}, pull_request: }"))["state"] != "bypassed"


NOT_FOR_CHANGES = {
    "by hand": flow(on="workflow_dispatch"),
    "a family of branches": flow(on="{push: {branches: ['release/**']}}"),
    "a schedule's step": flow(when("github.event_name == 'schedule'"), on="[push, schedule]"),
    "an input": flow(when("inputs.image != ''"), on="[push, workflow_dispatch]"),
    "after a failure": flow(when("failure()")),
    "a release": flow(f"{LINT}\n- run: npm publish", on="push"),
    "a release by an action": flow(
        f"{LINT}\n- uses: pypa/gh-action-pypi-publish@v1", "if: github.event_name == 'push'"
    ),
}
FOR_CHANGES = {
    "a pull request starts the release": flow(f"{LINT}\n- run: npm publish"),
    "only a tag is published": flow(f"{LINT}\n- {{run: npm publish, if: github.ref_type == 'tag'}}", on="push"),
    "only one branch is published": flow(f"{LINT}\n- {{run: npm publish, if: github.ref_name == 'main'}}", on="push"),
    "an input that is on by default": flow(
        when("inputs.a"), on="{push: , workflow_dispatch: {inputs: {a: {default: true}}}}"
    ),
    "an upload of coverage": flow(f"{LINT}\n- run: codecov", on="push"),
    "an old branch": flow(on="{push: {branches: [master]}, workflow_dispatch: }"),
    "an old branch in a condition": flow(when("github.ref == 'refs/heads/master'"), on="[push, workflow_dispatch]"),
}


@pytest.mark.parametrize("name", [*NOT_FOR_CHANGES, *FOR_CHANGES])
def test_a_check_that_is_not_meant_for_changes_is_skipped_and_gets_no_control(on_main, name):
    on_main.write({WORKFLOW: (NOT_FOR_CHANGES | FOR_CHANGES)[name]})
    case, said = audit(on_main).case, on_main.gate("init", "--dry-run").out
    expected = ("skipped", False) if name in NOT_FOR_CHANGES else ("uncovered", True)
    assert (case["state"], "check/pytest" in said) == expected
    assert name in FOR_CHANGES or (case["rules"], "not meant to check a change" in said) == ([], True)


def test_a_condition_that_github_refuses_makes_the_workflow_unreadable(project):
    project.write({WORKFLOW: flow(when("(" * 60 + "true" + ")" * 60))})
    ran = with_gate_step(project).run(step_control())
    assert (ran.code, ran.case["line"], "more than 50 deep" in ran.case["reason"]) == (1, 8, True)


@pytest.mark.parametrize("text", [flow(job="needs: gone"), flow(on="{push: {paths: [a], paths-ignore: [b]}}")])
def test_a_workflow_that_github_would_not_start_is_unreadable(project, text):
    project.write({WORKFLOW: text})
    ran = audit(project)
    assert (ran.code, "GitHub refuses" in ran.err) == (1, True)


@pytest.mark.parametrize("key", ["if", "continue-on-error"])
def test_where_only_pushes_check_a_change_the_other_branches_count_in_the_audit(on_main, key):
    condition = f"github.ref_name {'==' if key == 'if' else '!='} 'main'"
    text = flow(f"{LINT}\n  {key}: ${{{{ {condition} }}}}{GATE_STEP}", on="push")
    case = audited(on_main, text)
    assert (case["state"], "on the push of another branch" in case["reason"]) == ("uncovered", True)
    assert audited(on_main, text, *offered(case))["state"] == "covered"


@pytest.mark.parametrize("name", ["a retry", "a stale pull request", "main for every branch"])
def test_init_does_not_accept_what_may_as_well_be_a_dead_check(on_main, name):
    on_main.write({WORKFLOW: UNKNOWN[name][0]})
    assert re.search(r"(?m)^RED +check/pytest: .*by adding", on_main.gate("init", "--dry-run").out)


@pytest.mark.parametrize(("inputs", "is_bypassed"), [("", False), ("at: '${{ github.sha }}'", False), ("at: v1", True)])
def test_a_checkout_inside_a_local_action_counts(on_main, inputs, is_bypassed):
    on_main.write({"own/action.yml": "runs:\n  steps:\n    " + checkout("ref: '${{ inputs.at }}'")})
    case = audited(on_main, flow(f"{checkout('')}- {{uses: ./own, with: {{{inputs}}}}}\n{LINT}"))
    assert (case["state"] == "bypassed") == is_bypassed
