"""What `init` tells the user at its end."""

import pytest
from init_runs import CHECK, MANIFEST, init, last_line
from support import posix, real_tools
from workflows import WORKFLOW, workflow

from verdict_gate.gate.facts import Facts
from verdict_gate.init.draft import Draft
from verdict_gate.init.next_steps import advice_on_slow_sweeps

pytestmark = [posix, real_tools]


def test_a_second_run_is_still_loud_about_a_bypassed_step(shop):
    assert [init(shop, CHECK + "  if: false\n").code for _ in range(2)] == [3, 3]


def test_it_says_each_thing_once_and_ends_with_its_totals_and_finds(shop):
    shop.write({f"vendor/{number}/x.py": "" for number in range(30)} | {"setup.py": ""})
    release = workflow(CHECK + "- run: mypy\n", top="on: release\n")
    caller = "on: release\njobs:\n  ci: {uses: ./.github/workflows/ci.yml}\n"
    shop.write({".github/workflows/release.yml": release, ".github/workflows/caller.yml": caller})
    steps = "- run: ruff check src\n- run: ruff format --check src setup.py\n- run: rake test\n- run: rake lint\n"
    job = "if: vars.LINT == 'on'\nstrategy: {matrix: {package: [a, b]}}"
    ran = init(shop, steps + "- run: flake8\n  if: false\n", job=job, top="on: [push, workflow_call]\n")
    said, both = ran.out + ran.err, "check/ruff, check/ruff-format"
    once = [
        f"\nblind      {both}: A fault in 30 files",
        "vendor/ (30): 0/x.py, ",
        "./ (1): setup.py",
        "\nnot proved check/rake-test, check/rake-lint: The gate can't follow what `rake` runs",
        f"\nnote       {both}: The proof is only for the leg `package: a`",
        f"\nwarning    {both}: `allow` accepts `vars.LINT == 'on'`",
        "not meant to check a change",
        "check/flake8",
    ]
    assert [text for text in once if said.count(text) != 1] == [], said
    assert [word for word in ("skipped ", "omitted", "not run", "caller.yml", "error:") if word in said] == []
    assert last_line(ran) == (
        f"Wrote `{MANIFEST}`: 2 of 5 checks proved, 2 not proved; "
        "found 1 RED check and 31 files that a check can't see, in `vendor/` and `setup.py` (exit 3)"
    )
    again = last_line(shop.gate("init"))
    assert again.endswith(": 2 of 5 checks had a control already, 2 not proved; found 1 RED check (exit 3)")


@pytest.mark.parametrize("indent", [4, 6, 8])
def test_the_printed_step_can_be_pasted_and_is_then_not_offered_again(shop, indent):
    text = f"on: push\njobs:\n  lint:\n    steps:\n{' ' * indent}- run: ruff check\n"
    shop.write({WORKFLOW: text})
    _, step, _, audit, *_ = shop.gate("init", "--yes").out.partition("Put this step last")[2].split("\n\n")
    shop.write({WORKFLOW: f"{text}{step}\n", ".github/workflows/audit.yml": audit})
    audited = shop.gate("audit", "--strict")
    assert (audited.code, "warning" in audited.out) == (0, False)
    assert shop.gate("init").out.strip() == (
        f"There is nothing to add to `{MANIFEST}`, so nothing was run: 1 of 1 check had a control already (exit 0)"
    )


def test_it_says_why_an_old_control_is_red(shop):
    init(shop)
    ran = init(shop, "- run: ruff format --check\n", "--yes", "--results", shop.results_file)
    assert last_line(ran).endswith(": 1 of 2 checks proved; found 1 RED check (exit 3)")
    assert [(case["id"], case["ok"]) for case in ran.results["cases"]][1:] == [("check/ruff", False)]
    assert "RED        check/ruff: CI would stay green. The step `Lint` is gone" in ran.out


def test_a_gate_step_for_another_folders_manifest_does_not_replace_its_own(shop):
    steps = CHECK + "- uses: a/verdict-gate@v1\n- uses: a/verdict-gate@v1\n  with: {command: audit}\n"
    ran = init(shop, steps, "--yes", "--run", "ruff check", cwd="src")
    assert (ran.code, ran.out.count("working-directory: src\n")) == (0, 2)


def test_it_says_on_which_event_an_accepted_condition_switches_the_check_off(shop):
    ran = init(shop, CHECK + "  if: github.event_name == 'push'\n", top="on: [push, pull_request]\n")
    assert (ran.code, "so on `pull_request` it never runs." in ran.out) == (0, True)


def test_a_proved_check_whose_failure_is_sure_to_block_nothing_is_red(shop):
    shop.write({WORKFLOW: workflow(CHECK) + "  all: {needs: check, steps: [{run: 'true'}]}\n"})
    ran = shop.gate("init", "--yes")
    assert (ran.code, ran.out.count("a skipped job satisfies"), "RED        check/ruff" in ran.out) == (3, 1, True)


def test_it_suggests_if_changed_only_for_a_slow_sweep(shop):
    assert "if-changed" not in init(shop).out
    facts = Facts(None, None, seconds=75)
    drafts = [Draft("quick", "", "", facts=facts._replace(seconds=59)), Draft("slow", "", "", facts=facts)]
    assert advice_on_slow_sweeps(drafts[:1]) == ""
    assert advice_on_slow_sweeps(drafts).startswith("The sweep `slow` took 75 s, so consider `if-changed: true`")
