"""A step is proved in the state that its job gives it, although the gate comes last."""

import pytest
from support import control, fingerprint, needs, posix, real_tools
from workflows import WORKFLOW, audit, in_job, step_control, workflow, write_project

pytestmark = posix

LINT = "- id: lint\n  run: %s\n"
STEP = {"workflow": "ci.yml", "job": "check", "name": "lint"}


def swept(project, steps, checker="ruff", flags=(), allow=(), top="on: [push, pull_request]\n"):
    needs("ruff")
    files = {"a.py": "A = 1\n", "b.py": "B = 1\n", "ruff.toml": "lint.select = ['F']\n"}
    project.write(files | {WORKFLOW: workflow(steps, top=top)})
    project.commit()
    project.env.pop("CI", None)
    step = STEP | ({"allow": list(allow)} if allow else {})
    return project.run(control("c", "detected", checker=checker, step=step, sweep=True), flags=flags)


FORMAT_CHECK = LINT % "ruff format --check"
FIXERS = {
    "before": ("- run: ruff format\n" + FORMAT_CHECK, "missed"),
    "after": (FORMAT_CHECK + "- run: ruff format\n", "ok"),
    "in one file": ("- run: ruff format a.py\n" + FORMAT_CHECK, "missed"),
    "by git": ("- run: git checkout HEAD^ -- . || true\n" + FORMAT_CHECK, "missed"),
    "that may fail": ("- {run: ruff format; false, continue-on-error: true}\n" + FORMAT_CHECK, "missed"),
    "that fails here": ("- run: false && ruff format\n" + FORMAT_CHECK, "baseline-failed"),
    "only after the merge": ("- {run: ruff format, if: github.ref == 'refs/heads/main'}\n" + FORMAT_CHECK, "ok"),
    "with a comparison": ("- run: ruff format\n" + FORMAT_CHECK + "- run: git diff --exit-code\n", "ok"),
    "with one of a file": ("- run: ruff format\n" + FORMAT_CHECK + "- run: git diff --exit-code ruff.toml\n", "missed"),
    "with one that never runs": (
        "- run: ruff format\n" + FORMAT_CHECK + "- {run: git diff --exit-code, if: github.event_name == 'schedule'}\n",
        "missed",
    ),
    "with a mere look": ("- run: ruff format; git status\n" + FORMAT_CHECK, "missed"),
    "as an action": ("- {uses: astral-sh/ruff-action@v3, with: {args: format}}\n" + FORMAT_CHECK, "missed"),
    "as one with no command": ("- {uses: psf/black@stable, with: {options: -q}}\n" + FORMAT_CHECK, "not-run"),
    "outside the copy": ("- {run: ruff format, working-directory: ..}\n" + FORMAT_CHECK, "not-planted"),
    "with an unread task": ("- run: rake deploy; ruff format\n" + FORMAT_CHECK, "not-run"),
    "that uploads": ("- run: ruff format && git push\n" + FORMAT_CHECK, "not-run"),
}


@real_tools
@pytest.mark.parametrize(("steps", "outcome"), FIXERS.values(), ids=FIXERS)
def test_an_earlier_fixer_runs_again_first(project, steps, outcome):
    case = swept(project, steps, "ruff-format").case
    assert case["outcome"] == outcome, case["reason"]
    assert (project.root / "a.py").read_text() == "A = 1\n"


@real_tools
def test_a_formatter_is_not_run_again_for_a_stock_fault_that_it_cannot_repair(project):
    assert swept(project, "- run: false && ruff format\n" + LINT % "ruff check").outcomes == ["ok"]


@real_tools
def test_a_fixer_is_named_shown_in_a_dry_run_and_can_be_accepted(project):
    steps = "- {name: Tidy, run: ruff format a.py}\n" + FORMAT_CHECK
    assert "`Tidy` ran first" in swept(project, steps, "ruff-format").case["reason"]
    assert "ruff format a.py" in swept(project, steps, "ruff-format", flags=["--dry-run"]).out
    assert swept(project, steps, "ruff-format", allow=["rule: fixed-before"]).outcomes == ["ok"]


@real_tools
@pytest.mark.parametrize(
    ("steps", "allow", "outcome"),
    [
        (LINT % "ruff check --fix", (), "bypassed"),
        (LINT % "ruff check --config fix=true", (), "bypassed"),
        (LINT % "ruff check --fix --ignore F632", (), "bypassed"),
        (LINT % "ruff check a.py && ruff check --fix b.py", (), "bypassed"),
        ("- run: ruff check --fix --exit-zero\n" + LINT % "ruff check", (), "bypassed"),
        (LINT % "ruff check --fix --unfixable ALL", (), "ok"),
        (LINT % "ruff check --fix --select F601", (), "ok"),
        (LINT % "ruff check --fix && git diff --exit-code", (), "ok"),
        (LINT % "ruff check --fix" + '- run: test -z "$(git status --porcelain)"\n', (), "ok"),
        (LINT % "ruff check --fix", ["rule: fixes-itself"], "ok"),
    ],
)
def test_a_check_that_repairs_a_fault_and_passes_is_bypassed(project, steps, allow, outcome):
    case = swept(project, steps, allow=allow).case
    assert case["outcome"] == outcome, case["reason"]


OPTIONAL = LINT % "if command -v ruff; then ruff check; fi"


@real_tools
@pytest.mark.parametrize(
    ("steps", "outcome"),
    [
        (OPTIONAL + "- run: pip install ruff\n", "bypassed"),
        (OPTIONAL + "- run: pip install -r tools.txt\n", "bypassed"),
        (OPTIONAL + "- {uses: taiki-e/install-action@v2, with: {tool: ruff}}\n", "bypassed"),
        ("- run: pip install pytest\n" + OPTIONAL + "- run: pip install ruff\n", "bypassed"),
        (LINT % "ruff check || test $? = 127" + "- run: pipx install ruff\n", "bypassed"),
        ("- run: pip install -r tools.txt\n" + OPTIONAL + "- run: pip install ruff\n", "ok"),
        (OPTIONAL + "- run: pip install pytest\n", "ok"),
        (OPTIONAL + "- {uses: actions/upload-artifact@v7, with: {name: ruff}}\n", "ok"),
        (LINT % "ruff check || exit 1" + "- run: pip install ruff\n", "ok"),
        (LINT % "ruff --version; ruff check" + "- run: pip install ruff\n", "ok"),
    ],
)
def test_a_check_that_can_do_without_its_tool_must_follow_the_install(project, steps, outcome):
    project.write({"tools.txt": "ruff==0.9\n"})
    assert swept(project, steps).outcomes == [outcome]
    assert audit(project, control("c", "detected", checker="ruff", step=STEP, sweep=True)).code == 3 * (outcome != "ok")


def after_its_job(project, earlier, script, later="true", job="check"):
    """Run the job's steps in the tree, and then the gate."""
    steps = f"- run: {earlier}\n{LINT % script}- run: {later}\n"
    write_project(project, workflow(steps), **{".gitignore": "*.off\nout\n.env\n"})
    project.commit()
    project.call("sh", "-ec", f"{earlier}\n{script}\n{later}")
    in_job(project, job)
    before = fingerprint(project.root)
    ran = project.run(step_control())
    assert fingerprint(project.root) == before
    return ran


@pytest.mark.parametrize(
    ("earlier", "path"),
    [
        ("mkdir -p lint/deep", "lint/deep"),
        ("touch lint.off", "lint.off"),
        ("ln -s a.txt lint.off", "lint.off"),
        ("mkdir out; touch out/small", "out/small"),
        ("mkdir out; head -c 2000000 /dev/zero > out/large", "out"),
    ],
)
@pytest.mark.parametrize(("job", "outcome"), [("check", "missed"), ("other", "ok")])
def test_in_its_own_job_a_step_finds_what_earlier_ones_left(project, earlier, path, job, outcome):
    assert after_its_job(project, earlier, f"test -e {path} || ./lint.sh", job=job).outcomes == [outcome]


@pytest.mark.parametrize(
    ("script", "later"),
    [
        ("test -e done.off || { ./lint.sh; touch done.off; }", "true"),
        ("test -e later.off || ./lint.sh", "echo > later.off"),
        ("test -e out || { ./lint.sh; install -d out/deep; }", "true"),
        ("test ! -e out; install -d out; ./lint.sh", "true"),
    ],
    ids=["its own stamp", "a later step's file", "its own output", "a folder that it must not find"],
)
def test_it_does_not_find_what_it_or_a_later_step_left(project, script, later):
    assert after_its_job(project, "echo ready", script, later).outcomes == ["ok"]


def test_a_later_steps_folder_that_is_in_the_way_does_not_take_the_other_leftovers_with_it(project):
    ran = after_its_job(
        project, "install a.txt lint.off", "test ! -e out; test -e lint.off || ./lint.sh", "install -d out"
    )
    assert ran.outcomes == ["missed"]


def test_a_miss_names_what_an_earlier_step_made(project):
    assert "it found `lint.off`" in after_its_job(project, "touch lint.off", "test -e lint.off").case["reason"]


def test_a_leftover_link_does_not_lead_a_planted_run_out_of_the_copy(project):
    ran = after_its_job(
        project, "mkdir ../reports; ln -s $PWD/../reports out", "mkdir -p out; cat a.txt > out/a; ./lint.sh"
    )
    assert (ran.outcomes, (project.outside / "reports/a").read_text()) == (["ok"], "fine\n")


def test_a_leftover_leads_to_the_copy_and_keeps_its_secrets(project):
    earlier = 'mkdir out; echo "echo >> $PWD/out/log" > out/run; echo TOKEN=hush$((6 * 7))hush > .env'
    ran = after_its_job(project, earlier, "sh out/run; cat .env; ./lint.sh || true")
    assert (ran.outcomes, "TOKEN=***" in ran.case["output"], "hush42hush" in ran.out) == (["bypassed"], True, False)


def test_a_step_reads_a_closed_pipe_as_on_the_runner(project):
    write_project(project, workflow(LINT % 'test -p /dev/stdin && test -z "$(cat)" && ./lint.sh'))
    assert project.run(step_control()).outcomes == ["ok"]


@real_tools
@pytest.mark.parametrize(("condition", "outcome"), [("true", "missed"), ("github.event_name == 'pull_request'", "ok")])
def test_a_push_moves_the_remote_only_for_a_step_that_it_starts(project, condition, outcome):
    script = "git diff --name-only origin/main -- '*.py' | xargs -r ruff check"
    steps = f"{LINT % script}  if: {condition}\n"
    swept(project, steps, flags=["--dry-run"])
    project.call("git", "update-ref", "refs/remotes/origin/main", "HEAD")
    project.env |= {"GITHUB_EVENT_NAME": "push", "GITHUB_REF": "refs/heads/main"}
    step = STEP | {"allow": [condition]}
    case = project.run(control("c", "detected", checker="ruff", step=step, sweep=True)).case
    assert (case["outcome"], "`origin/main` has it too" in case["reason"]) == (outcome, outcome == "missed")


@pytest.mark.parametrize(
    ("before", "inside", "after", "outcome"),
    [("", "", "", "ok"), ("", "", "FETCH", "missed"), ("", "FETCH", "", "ok"), ("FETCH", "", "FETCH", "ok")],
)
def test_a_step_has_no_history_that_only_a_later_one_fetched(project, before, inside, after, outcome):
    scripts = f"true; {before}", f"{inside or 'true'}; if git rev-parse HEAD^; then ./lint.sh; fi", f"true; {after}"
    steps = "- uses: actions/checkout@v7\n- run: %s\n" + LINT + "- run: %s\n"
    write_project(project, workflow((steps % scripts).replace("FETCH", "git fetch --unshallow origin")))
    project.commit()
    assert project.run(step_control()).outcomes == [outcome]


@real_tools
@pytest.mark.parametrize(("size", "blind"), [(10, ["test_b.py"]), (2_000_000, [])])
def test_only_an_ignored_file_that_the_copy_lacks_excuses_skipped_tests(project, size, blind):
    needs("pytest")
    skipped = "import pytest\nDATA = 'data/rows'\ndef test_b(): pytest.skip()\n"
    files = {"test_a.py": "def test_a(): pass\n", "test_b.py": skipped, "data/rows": "x" * size, ".gitignore": "data\n"}
    project.write(files | {WORKFLOW: workflow("- run: ./download\n" + LINT % "pytest")})
    project.commit()
    in_job(project)
    assert project.run(control("c", "detected", checker="pytest", step=STEP, sweep=True)).case["blind"] == blind
