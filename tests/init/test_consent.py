"""What `init` asks, and the steps that it never runs."""

import os
import signal

import pytest
from init_runs import COUNTED, MANIFEST, assert_nothing_happened, controls, init, last_line, runs
from support import fingerprint, posix, real_tools
from workflows import WORKFLOW, workflow

pytestmark = [posix, real_tools]


@pytest.mark.parametrize(("flags", "code"), [([MANIFEST], 2), (["--dry-run"], 0), (["--dry-run", "--yes"], 0)])
def test_without_a_yes_it_only_lists_the_commands(shop, flags, code):
    ran = init(shop, COUNTED, *flags)
    assert ran.code == code
    assert '| echo >> "$RUNS"; ruff check' in ran.out
    assert_nothing_happened(shop)


@pytest.mark.parametrize(("answer", "code"), [(b"y\n", 0), (b" Yes \n", 0), (b"\n", 2), (b"no\n", 2), (b"\x04", 2)])
def test_on_a_terminal_it_asks(shop, answer, code):
    shop.write({WORKFLOW: workflow(COUNTED)})
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    ran = shop.gate("init", stdin=terminal)
    assert (ran.code, "[y/N]" in ran.out) == (code, True)
    assert ((shop.root / MANIFEST).exists(), runs(shop)) == ((False, 0) if code else (True, 2))


def test_a_signal_ends_the_question(shop):
    shop.write({WORKFLOW: workflow(COUNTED)})
    process = shop.start("init", stdin=os.openpty()[1])
    shown = b""
    while b"[y/N]" not in shown:
        shown += os.read(process.stdout.fileno(), 4096) or pytest.fail(shown.decode())
    process.send_signal(signal.SIGINT)
    assert shop.finish(process).code == 2
    assert_nothing_happened(shop)


SETS = '- name: Choose\n  run: echo "{}=src" >> "$GITHUB_ENV"\n'
NEVER_RUN = {
    "an install": (COUNTED.replace("ruff check", "pip install . && ruff check"), "", "reaches outside the copy"),
    "a step's secret": (COUNTED + "  env: {KEY: '${{ secrets.KEY }}'}\n", "", "never resolves a secret"),
    "a job's secret": (COUNTED.replace("check", "check $KEY"), "env: {KEY: '${{ secrets.KEY }}'}", "which is a secret"),
    "a job's output": (COUNTED.replace("check", "check $KEY"), "env: {KEY: '${{ needs.a.outputs.b }}'}", "comes from"),
    "an artifact": ("- uses: actions/download-artifact@v8\n" + COUNTED, "", "downloads an artifact"),
    "a variable": (SETS.format("WHAT") + COUNTED.replace("check", "check ${WHAT:-.}"), "", "the step `Choose` sets"),
    "an expression": (SETS.format("WHAT") + COUNTED.replace("check", "check ${{ env.WHAT }}"), "", "`Choose` sets"),
    "a tool's own variable": (SETS.format("RUFF_CACHE_DIR") + COUNTED, "", "needs `RUFF_CACHE_DIR`"),
    "an action's variable": ("- uses: a/b@v1\n" + COUNTED.replace("check", "check $WHAT"), "", "only an earlier step"),
    "a step's output": (COUNTED.replace("check", "check ${{ steps.a.outputs.b }}"), "", "only looks up"),
    "a field of the run": (COUNTED.replace("check", "check a/${{ github.run_id }}"), "", "needs `GITHUB_RUN_ID`"),
    "an unread task runner": (COUNTED.replace("ruff check", "rake setup; ruff check"), "", "what `rake setup` runs"),
    "a recipe that is not found": (COUNTED.replace("ruff check", "make deps; ruff check"), "", "--only check/ruff"),
    "an unknown key": (COUNTED + "  background: true\n", "", "`background`"),
    "no stock fault": (COUNTED.replace("ruff check", "vulture"), "", "no stock fault for this tool"),
    "no known tool": (COUNTED.replace("ruff check", "./lint.sh"), "", "No known tool"),
}


@pytest.mark.parametrize("name", NEVER_RUN)
def test_even_with_a_yes_and_in_ci_some_steps_are_never_run(shop, name):
    steps, job, reason = NEVER_RUN[name]
    shop.env["CI"] = "true"
    ran = init(shop, steps, job=job)
    (control,) = controls(shop).values()
    assert (ran.code, runs(shop)) == (1, 0)
    assert reason in control["skip"]
    assert "Nothing could be proved" in ran.err
    before = fingerprint(shop.root)
    assert (shop.gate("init", "--yes").code, fingerprint(shop.root)) == (1, before)


def test_what_a_step_does_not_need_does_not_hold_it_back(shop):
    steps = "- uses: a/b@v1\n" + SETS.format("OTHER") + '- run: for DIR in src; do ruff check "$DIR" $FLAGS; done\n'
    ran = init(shop, steps, job="env: {KEY: '${{ secrets.KEY }}', FLAGS: -q}")
    assert (ran.code, "skip" in controls(shop)["check/ruff"]) == (0, False)


def test_only_tries_just_the_controls_that_it_names_even_behind_an_unread_runner(shop):
    steps = "- run: false && rake setup; ruff check\n- run: ruff format --check\n- run: echo >> $RUNS; flake8\n"
    ran = init(shop, steps, "--yes", "--only", "check/ruff", "--only", "*-format")
    assert {name: "skip" in control for name, control in controls(shop).items()} == dict.fromkeys(
        ["check/ruff", "check/ruff-format"], False
    )
    assert (ran.code, runs(shop)) == (0, 0)
    assert last_line(ran).endswith(": 2 of 3 checks proved, 1 left out by `--only` (exit 0)")
    again = last_line(shop.gate("init", "--yes", "--only", "check/ruff"))
    assert again.endswith("nothing was run: 1 of 3 checks had a control already, 2 left out by `--only` (exit 0)")


def test_a_glob_that_names_no_control_is_an_error(shop):
    ran = init(shop, COUNTED, "--yes", "--only", "check/ruf")
    assert (ran.code, "Did you mean `check/ruff`?" in ran.err) == (2, True)
    assert_nothing_happened(shop)
