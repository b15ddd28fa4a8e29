"""`init --results`, and `init` in a job, which puts its controls into the summary."""

import html
import json
import re

import pytest
from init_runs import CHECK, MANIFEST, init, last_line
from support import fingerprint, linux, posix, real_tools, render
from workflows import USES, WORKFLOW, act, in_job, workflow

pytestmark = [posix, real_tools]

STEPS = CHECK + "- run: vulture; mypy || true\n  if: false\n- run: ./test.sh\n- uses: github/codeql-action/analyze@v4\n"
DOWNLOAD = "- uses: actions/download-artifact@v8\n"


@pytest.mark.parametrize(("flag", "code"), [("--yes", 3), ("--dry-run", 0)])
def test_the_results_have_a_case_for_each_tool_of_each_check(shop, flag, code):
    ran = init(shop, STEPS, flag, "--results", "out.json", cwd="src")
    cases = json.loads((shop.root / "src/out.json").read_text())["cases"]
    assert [(case["job"], case["line"], case["tool"], case["tried"]) for case in cases] == [
        ("check", 6, "ruff", True),
        ("check", 8, "vulture", False),
        ("check", 8, "mypy", False),
        ("check", 10, None, False),
        ("check", 11, "codeql", False),
    ]
    assert (ran.code, cases[0]["workflow"], cases[0]["step"], all(case["reason"] for case in cases)) == (
        code,
        "ci.yml",
        "Lint",
        True,
    )
    assert "not proved .github/workflows/ci.yml:11" in ran.out
    aim = "proved" if flag == "--yes" else "would be tried"
    assert last_line(ran).endswith(f": 1 of 5 checks {aim}, 2 not proved; found 2 RED checks (exit {code})")


@pytest.mark.parametrize("path", [MANIFEST, WORKFLOW])
def test_the_results_never_overwrite_the_manifest_or_a_workflow(shop, path):
    init(shop)
    before = fingerprint(shop.root)
    assert (shop.gate("init", "--dry-run", "--results", path).code, fingerprint(shop.root)) == (2, before)


def in_this_job(shop, matrix="null"):
    shop.in_actions()
    in_job(shop, matrix=matrix)
    before = fingerprint(shop.root)
    ran = shop.gate("init", "--this-job", "--update", "--yes")
    assert fingerprint(shop.root) == before
    return ran, [html.unescape(text) for text in re.findall(r'(?s)"language-toml">(.*?)</code>', render(shop.summary))]


def test_in_a_job_it_tries_what_only_that_job_can_and_changes_no_file(shop):
    other = "  other:\n    steps:\n      - run: ruff format --check\n"
    sets = '- run: echo "WHAT=src" >> "$GITHUB_ENV"\n'
    shop.write({WORKFLOW: workflow(DOWNLOAD + sets + CHECK.replace("check", "check $WHAT")) + other})
    shop.commit()
    shop.env["WHAT"] = "src"
    ran, (block,) = in_this_job(shop)
    assert (ran.code, block.count("[[control]]"), "skip" in block) == (0, 1, False), ran.out
    assert last_line(ran) == f"There are controls to copy into `{MANIFEST}`: 1 of 1 check proved (exit 0)"
    assert "| **proved**: ruff sees" in shop.summary
    shop.write({MANIFEST: block})
    assert shop.gate("run").code == 0


def test_it_offers_a_control_in_place_of_its_own_skip(shop):
    init(shop, DOWNLOAD + CHECK)
    ran, (block,) = in_this_job(shop)
    assert (ran.code, "in place of the control `check/ruff`" in shop.summary, "skip" in block) == (0, True, False)


def test_only_one_leg_offers_the_control(shop):
    shop.write({WORKFLOW: workflow(CHECK, "strategy: {matrix: {v: [1, 2]}}")})
    assert [(ran.code, len(blocks)) for ran, blocks in (in_this_job(shop, f'{{"v": {v}}}') for v in (1, 2))] == [
        (0, 0),
        (0, 1),
    ]


def test_even_in_its_job_it_runs_no_step_that_publishes(shop):
    shop.write({WORKFLOW: workflow(CHECK.replace("check", 'check; echo >> "$RUNS"; gh pr comment'))})
    shop.env["CI"] = "true"
    ran, (block,) = in_this_job(shop)
    assert (ran.code, "skip = " in block, (shop.outside / "runs").exists()) == (1, True, False)


@linux
def test_the_actions_command_init_under_act(shop):
    steps = f"- uses: actions/checkout@v7\n{CHECK}- uses: {USES}\n  with: {{command: init}}\n"
    done = act(shop, workflow(steps + '- run: test -z "$(git status --porcelain)"\n'))
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Add these controls to `.github/verdict-gate.toml`" in done.stdout


def test_a_manifest_beside_the_workflows_is_not_overwritten_either(shop):
    shop.write({".github/workflows/gate.toml": "# Mine.\n"})
    assert init(shop, CHECK, "--dry-run", "--results", ".github/workflows/gate.toml").code == 2
