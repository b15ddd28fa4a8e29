"""Where `init` looks for checks, and how it names them."""

from init_runs import CHECK, COUNTED, assert_nothing_happened, controls, init, runs, written
from support import fingerprint, posix, real_tools
from workflows import workflow

pytestmark = [posix, real_tools]


def test_an_action_is_listed_and_gets_no_control(shop):
    ran = init(shop, CHECK + "- uses: github/codeql-action/analyze@v4\n")
    assert (ran.code, list(controls(shop))) == (0, ["check/ruff"])
    assert "can't make a command of that" in ran.out


def test_steps_and_jobs_with_the_same_name_get_ids_and_globs_of_their_own(shop):
    shop.write({".github/workflows/other.yml": workflow(CHECK)})
    ran = init(shop, CHECK + CHECK.replace("check", "check -q"))
    assert list(controls(shop)) == ["ci-check/ruff", "ci-check/ruff-2", "other-check/ruff"]
    assert (ran.code, "only: ci-check/*" in ran.out, "only: other-check/*" in ran.out) == (0, True, True)


def test_from_a_subfolder_it_works_at_the_root(shop):
    assert (init(shop, cwd="src").code, shop.gate("run").code) == (0, 0)


def test_given_commands_take_the_place_of_the_steps(shop):
    words = [
        "my gate.toml",
        "--yes",
        "--run",
        "ruff check && ruff format --check",
        "--run",
        "pip install . && ruff check",
    ]
    ran = init(shop, COUNTED, *words, cwd="src")
    ids = {control["id"]: "skip" in control for control in written(shop, "src/my gate.toml")["control"]}
    assert (ran.code, runs(shop), ids) == (0, 0, {"ruff": False, "ruff-format": False, "ruff-2": True})
    assert "          working-directory: src\n          manifest: my gate.toml\n" in ran.out
    before = fingerprint(shop.root)
    assert (shop.gate("init", *words, cwd="src").code, fingerprint(shop.root)) == (0, before)
    assert shop.gate("run", "my gate.toml", cwd="src").code == 0


def test_with_no_workflow_or_no_check_it_asks_for_commands(shop):
    without_workflow, without_check = shop.gate("init", "--yes"), init(shop, "- run: echo hello\n")
    assert [(ran.code, "--run" in ran.err) for ran in (without_workflow, without_check)] == [(2, True), (1, True)]
    assert_nothing_happened(shop)


def test_a_workflow_that_cannot_be_read_is_an_error_but_the_others_are_proved(shop):
    shop.write({".github/workflows/other.yml": "jobs: {"})
    ran = init(shop)
    assert (ran.code, "other.yml" in ran.err, list(controls(shop))) == (1, True, ["check/ruff"])


def test_a_workflow_that_cannot_be_read_is_the_only_error(shop):
    ran = init(shop, top="on: push\nenv:\n\tA: b\n")
    assert (ran.code, ran.err.count("error:"), "indented with a tab" in ran.err) == (1, 1, True)
