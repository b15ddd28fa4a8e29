"""git answers in the copy as it does in the checkout, and nothing that it does there reaches the user's repository."""

import os

import pytest
from samples import MARK
from support import CLEAN, control, fingerprint, needs, posix, real_tools, reporting, seen_in_copy

pytestmark = posix

QUESTIONS = """\
git describe --tags --always --dirty
git diff origin/main...HEAD
git ls-files --stage
git ls-files --recurse-submodules
git submodule status --recursive
git log --format='%H %d'
git rev-parse --abbrev-ref HEAD origin/HEAD '@{upstream}'
git rev-parse --is-shallow-repository
git status --porcelain
git check-attr -a data.bin
git rev-parse -q --verify FETCH_HEAD
"""


def answers_in_copy(project, script, plant=MARK, cwd=".", **keys):
    """What a script prints in the baseline, and then with the plant."""
    answers = project.outside / "answers"
    command = ["sh", "-c", script]
    answer = f"subprocess.run({command!r}, stdout=subprocess.PIPE).stdout"
    asks = f"import subprocess\nwith open({str(answers)!r}, 'ab') as file: file.write({answer} + b'\\0')"
    ran = project.run(control("c", "pass", reporting(0, CLEAN, before=asks), plant=plant, **keys), cwd=cwd)
    assert ran.outcomes == ["ok"], ran.out
    return answers.read_text().split("\0")[:2]


def shell(project, script, cwd="."):
    return project.call("sh", "-c", script, cwd=cwd)


@pytest.fixture
def origin(project):
    """A repository beside the project, with a tag, a branch and a submodule."""
    needs("git")
    settings = "[user]\nname = test\nemail = test@example.invalid\n[protocol 'file']\nallow = always\n"
    project.write({"../gitconfig": settings.replace("'", '"'), "../library/code": "lib\n"})
    project.env["GIT_CONFIG_GLOBAL"] = str(project.outside / "gitconfig")
    attributes = "*.bin filter=lfs\n*.bat text eol=crlf\n"
    project.write({"../origin/a": "1\n", "../origin/sub/b.bat": "x\r\n", "../origin/.gitattributes": attributes})
    project.commit("../library")
    script = """set -e
    git init -q -b main; git add -A; git commit -qm first; echo 2 >> a; git commit -qam second; git tag -am one v1
    git submodule -q add ../library vendor; git commit -qm vendor
    git checkout -qb feature; echo 3 >> a; git commit -qam third; git checkout -q main
    """
    shell(project, script, "../origin")
    return project


CLONE = "git clone -q -b feature ../origin ."
CHECKOUTS = {
    "a clone": CLONE,
    "with submodules": f"{CLONE} --recurse-submodules",
    "a detached head": f"{CLONE} && git checkout -q --detach",
    "a shallow clone": "git clone -q -b feature --depth 2 --no-single-branch file://$PWD/../origin .",
    "a clone of depth 1": "git clone -q -b feature --depth 1 file://$PWD/../origin .",
    "after a fetch": f"{CLONE} && git fetch -q origin main",
    "a linked worktree": "git clone -q ../origin ../main && git -C ../main worktree add -q $PWD feature",
    "a sparse checkout": f"{CLONE} && git sparse-checkout set --sparse-index other",
    "a split index": f"{CLONE} && git update-index --split-index",
    "borrowed objects": f"{CLONE} --shared",
    "converted line ends": f"{CLONE} -c core.autocrlf=true && touch a",
    "SHA-256": "git init -q --object-format=sha256 && echo 1 > a && git add a && git commit -qm x && git tag v2",
    "a link by its full path": f"{CLONE} && ln -s $PWD/a link && git add link && git commit -qm link",
    "committed bytecode": f"{CLONE} && mkdir __pycache__ && : > __pycache__/a.pyc && git add -f . && git commit -qm x",
    "a repository inside": f"{CLONE} && git init -q tools && : > tools/x",
}


@pytest.mark.parametrize("checkout", CHECKOUTS.values(), ids=CHECKOUTS)
def test_git_answers_as_in_the_checkout(origin, checkout):
    shell(origin, checkout)
    before = fingerprint(origin.root)
    in_copy = answers_in_copy(origin, QUESTIONS)[0]
    assert fingerprint(origin.root) == before
    assert in_copy == shell(origin, QUESTIONS + "true")
    assert "100644" in in_copy


def test_before_the_first_commit_the_files_are_one_commit(origin):
    shell(origin, "git init -q -b trunk && echo 1 > a && git add a && echo 2 > b")
    script = "git ls-files; git rev-list --count HEAD; git branch --show-current; git status --porcelain"
    assert answers_in_copy(origin, script)[0] == "a\nb\n1\ntrunk\n"


def test_uncommitted_work_is_one_commit_on_top(origin):
    shell(origin, f"{CLONE} --recurse-submodules && echo new > new && rm sub/b.bat && echo 4 >> a && : > vendor/more")
    script = "git rev-parse HEAD~1; git show --format= --name-status; git status --porcelain"
    work = "M\ta\nA\tnew\nD\tsub/b.bat\nM\tvendor\n"
    assert answers_in_copy(origin, script)[0] == shell(origin, "git rev-parse HEAD") + work


def test_every_job_has_the_uncommitted_work(origin):
    shell(origin, f"{CLONE} && echo new > new")
    run = reporting(0, CLEAN, before="assert os.system('sleep 0.2; git cat-file -e HEAD:new && git fsck') == 0")
    controls = [control(name, "pass", run, plant=MARK) for name in "ab"]
    assert origin.run(*controls, flags=["--jobs", "2"]).outcomes == ["ok", "ok"]


@pytest.mark.parametrize(
    ("file", "keys", "expected"),
    [
        ("a", {}, "M  a\n"),
        ("a", {"commit": False}, "M  a\n"),
        ("a", {"commit": True}, "a\n"),
        ("vendor/code", {}, " M vendor\nM  code\n"),
        ("vendor/code", {"commit": True}, "vendor\n"),
    ],
)
def test_the_plant_is_staged_or_committed(origin, file, keys, expected):
    shell(origin, f"{CLONE} --recurse-submodules")
    script = "git status --porcelain; git -C vendor status --porcelain; git diff --name-only origin/feature HEAD"
    assert answers_in_copy(origin, script, {"file": file, "append": "x"}, **keys) == ["", expected]


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_plant_is_staged_in_a_file_that_git_overlooks(origin, flag):
    shell(origin, f"{CLONE} && git update-index {flag} a")
    assert answers_in_copy(origin, "git status --porcelain", {"file": "a", "append": "x"}) == ["", "M  a\n"]


def test_no_url_credential_hook_or_object_comes_along(origin):
    script = f"""{CLONE} --recurse-submodules
    git remote set-url origin https://me:hush@example.invalid/x; git config http.extraheader 'AUTHORIZATION: hush'
    git config credential.helper 'store --file hush'; git config submodule.vendor.url https://hush@example.invalid
    git config branch.main.remote https://hush@example.invalid; git config core.hooksPath hush
    echo hush > .git/hooks/pre-commit; cp -r ../origin ../hush; git fetch -q ../hush main
    echo 5 > a; git stash -q
    """
    shell(origin, script)
    looks = """grep -rl hush .git vendor/.git; git remote get-url origin; git -C vendor remote
    git rev-parse -q --verify refs/stash; find .git/objects vendor/.git/objects -type f"""
    found = [".git/origin.git", ".git/objects/info/alternates", "vendor/.git/objects/info/alternates"]
    assert answers_in_copy(origin, looks)[0].split() == found


@pytest.mark.parametrize("checkout", ["with submodules", "a linked worktree"])
def test_nothing_that_git_does_in_the_copy_changes_the_users_repository(origin, checkout):
    shell(origin, CHECKOUTS[checkout])
    folders = [origin.root, origin.outside / "main", origin.outside / "origin"]
    before = list(map(fingerprint, folders))
    script = """set -e
    git tag -d v1; git tag v2; git rm -qf a; git commit -qm x; git push -q; git config a.b c; git worktree prune
    git update-ref -d refs/remotes/origin/main; git submodule -q foreach git commit --allow-empty -qm x
    git reflog expire --expire=now --all; git gc -q --prune=now; git repack -qad; git prune; echo finished
    """
    origin.write({"../gitconfig": "[push]\ndefault = current\n"})
    assert [answer.split()[-1] for answer in answers_in_copy(origin, script)] == ["finished"] * 2
    assert list(map(fingerprint, folders)) == before


def test_the_users_hooks_and_signing_never_act_on_the_gates_own_commits(origin):
    shell(origin, f"{CLONE} && echo new > new")
    hooks = ("pre-commit", "post-commit", "post-index-change", "reference-transaction")
    for hook in hooks:
        origin.write({f"../hooks/{hook}": f"#!/bin/sh\ntouch {origin.outside}/ran; exit 1\n"})
        (origin.outside / "hooks" / hook).chmod(0o755)
    origin.write({"../gitconfig": "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n"})
    origin.env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.hooksPath"}
    origin.env |= {"GIT_CONFIG_VALUE_0": str(origin.outside / "hooks")}
    commits = "GIT_CONFIG_COUNT=0 git commit -q --allow-empty -m x && echo committed"
    assert answers_in_copy(origin, commits, commit=True) == ["committed\n"] * 2
    assert not (origin.outside / "ran").exists()


DRIFT = {"plant": {"file": "gen.txt", "append": "by hand\n"}, "finding": {"message": "diff --git a/gen.txt"}}


@pytest.mark.parametrize(
    ("generator", "outcome"), [("tr a-z A-Z < src.txt > gen.txt", "ok"), ("true", "false-success")]
)
def test_a_drift_check_against_head_gets_cis_verdict(project, generator, outcome):
    project.write({"src.txt": "hello\n", "gen.txt": "HELLO\n"})
    project.commit()
    case = project.run(control("c", "refused", f"{generator}; git diff --exit-code HEAD", commit=True, **DRIFT)).case
    assert (case["outcome"], case.get("warning", "")) == (outcome, "")


@pytest.mark.parametrize(("keys", "outcome"), [({}, "false-success"), ({"commit": False}, "ok")])
def test_a_comparison_with_head_does_not_take_the_plant_for_a_change(project, keys, outcome):
    project.write({"gen.txt": "HELLO\n"})
    project.commit()
    assert project.run(control("c", "refused", "git diff --exit-code HEAD", **DRIFT | keys)).outcomes == [outcome]


@pytest.mark.parametrize(
    "diff",
    [
        "git diff origin/main...HEAD",
        "git diff HEAD~1 HEAD",
        "git log -p",
        "git diff $(git rev-parse origin/main) HEAD",
        "git diff --cached",
        "git diff --staged HEAD",
    ],
)
def test_the_plant_is_where_the_check_asks_git_for_it(origin, diff):
    shell(origin, CLONE)
    keys = {"run": f"! {diff} | grep BAD", "plant": {"file": "a", "append": "BAD"}, "finding": {"message": "BAD"}}
    assert origin.run(control("c", "refused", **keys)).outcomes == ["ok"]


LINTS_THE_LAST_COMMIT = "! git diff --name-only HEAD~1 | xargs -r grep BAD | grep BAD"


@pytest.mark.parametrize(("depth", "outcome"), [(1, "false-success"), (2, "ok")])
@pytest.mark.parametrize(
    ("run", "work", "commit"),
    [(LINTS_THE_LAST_COMMIT, "", True), (LINTS_THE_LAST_COMMIT, ": > new", False), ("sh $SCRIPT", "", True)],
)
def test_a_checkout_of_depth_one_gains_no_parent(origin, depth, outcome, run, work, commit):
    shell(origin, f"git clone -q -b feature --depth {depth} file://$PWD/../origin .; {work}")
    origin.write({"../lint.sh": LINTS_THE_LAST_COMMIT})
    origin.env["SCRIPT"] = str(origin.outside / "lint.sh")
    keys = {"plant": {"file": "a", "append": "BAD"}, "finding": {"message": "BAD"}, "commit": commit}
    case = origin.run(control("c", "refused", run, **keys)).case
    assert (case["outcome"], "`fetch-depth`" in case.get("reason", "")) == (outcome, depth == 1 and "git" in run)


def in_a_job(origin, event, ref, **variables):
    head = shell(origin, "git rev-parse HEAD").strip()
    origin.env |= {"GITHUB_EVENT_NAME": event, "GITHUB_REF": ref, "GITHUB_SHA": head, **variables}


def planted_answer(origin, script):
    return answers_in_copy(origin, script, {"file": "a", "append": "BAD\n"}, commit=True)[1].split()


@pytest.mark.parametrize("work", ["", ": > new"])
@pytest.mark.parametrize("depth", [1, 2, 3])
def test_the_planted_checkout_is_as_deep_as_the_real_one(origin, depth, work):
    shell(origin, f"git clone -q -b feature --depth {depth} file://$PWD/../origin .; {work}")
    assert answers_in_copy(origin, "git rev-list --count HEAD", commit=True) == [f"{depth}\n"] * 2


@pytest.mark.parametrize(("event", "changed"), [("push", []), ("schedule", ["a"])])
def test_a_push_moves_its_branch_at_the_remote(origin, event, changed):
    shell(origin, "git clone -q ../origin .")
    in_a_job(origin, event, "refs/heads/main")
    script = "git diff --name-only origin/main; git fetch -q origin; git diff --name-only origin/main $GITHUB_SHA"
    assert planted_answer(origin, script) == changed * 2


@pytest.mark.parametrize("work", ["", "echo 1 > sub/generated"])
@pytest.mark.parametrize("depth", ["", "--depth=2"])
def test_a_pull_request_gains_the_commit_and_is_merged_into_the_same_base(origin, depth, work):
    merges = """set -e; : > later; git add later; git commit -qm later
    git checkout -q --detach; git merge -q --no-ff -m merge feature; git update-ref refs/pull/1/merge HEAD"""
    shell(origin, merges, "../origin")
    fetch = "+refs/pull/1/merge:refs/remotes/pull/1/merge '+refs/heads/*:refs/remotes/origin/*'"
    shell(
        origin, f"git init -q; git fetch -q {depth} file://$PWD/../origin {fetch}; git checkout -q pull/1/merge; {work}"
    )
    base, tip = shell(origin, "git rev-parse HEAD^1 HEAD^2").split()
    origin.write({"../runner/_github_workflow/event.json": tip})
    temp = {"RUNNER_TEMP": str(origin.outside / "runner"), "GITHUB_HEAD_REF": "feature"}
    in_a_job(origin, "pull_request", "refs/pull/1/merge", **temp)
    origin.env["GITHUB_EVENT_PATH"] = str(origin.outside / "runner/_github_workflow/event.json")
    script = """git rev-parse HEAD^1 origin/main; git rev-parse HEAD pull/1/merge $GITHUB_SHA | uniq | wc -l
    git rev-parse HEAD^2 origin/feature $(cat $GITHUB_EVENT_PATH) | uniq | wc -l
    git ls-tree --name-only HEAD^2 later; git show HEAD^2:a | tail -1"""
    assert planted_answer(origin, script) == [base, base, "1", "1", "BAD"]
    assert (origin.outside / "runner/_github_workflow/event.json").read_text() == tip


@pytest.mark.parametrize("checkout", ["a clone", "a shallow clone", "SHA-256", "a linked worktree"])
def test_origin_can_be_fetched_from_any_folder_and_pushed_to(origin, checkout):
    shell(origin, CHECKOUTS[checkout])
    before = fingerprint(origin.outside / "origin")
    script = """set -e; mkdir below; cd below; branch=$(git branch --show-current)
    git fetch -q --prune --tags origin; git fetch -q --depth=1 origin $branch; git diff --name-only FETCH_HEAD
    git push -q origin HEAD:refs/heads/new; echo done"""
    assert planted_answer(origin, script) == ["a", "done"]
    assert fingerprint(origin.outside / "origin") == before


def run_check_of_tracked_files(project):
    project.write({"a.sh": "fine\n"})
    project.commit()
    project.env["GIT_CONFIG_GLOBAL"] = os.devnull
    keys = {"plant": {"file": "a.sh", "append": "BAD\n"}, "finding": {"message": "BAD"}}
    return lambda: project.run(control("c", "refused", "! git ls-files | xargs -r grep BAD | grep BAD", **keys)).case


@pytest.mark.skipif(getattr(os, "getuid", lambda: 1)() != 0, reason="only root can give a folder away")
def test_git_refuses_the_copy_of_a_checkout_that_it_refuses(project):
    run = run_check_of_tracked_files(project)
    assert run()["outcome"] == "ok"
    project.call("chown", "-R", "nobody", ".")
    assert run()["outcome"] == "false-success"


def test_git_refuses_the_copy_even_if_that_can_have_no_other_owner(project):
    run = run_check_of_tracked_files(project)
    # This git refuses the user's folder as the real one would another owner's, which takes no special rights.
    refusing = f'#!/bin/sh\n[ "$(pwd -P)" != {project.root} ] || export GIT_TEST_ASSUME_DIFFERENT_OWNER=1\n'
    project.write({"../bin/git": f'{refusing}PATH=${{PATH#*:}} exec git "$@"\n'})
    (project.outside / "bin/git").chmod(0o755)
    project.env["PATH"] = f"{project.outside / 'bin'}:{project.env['PATH']}"
    case = run()
    assert (case["outcome"], "your-checkout-is-no-safe-directory" in case["output"]) == ("false-success", True)


@real_tools
@pytest.mark.parametrize("has_uncommitted_work", [False, True])
def test_another_library_for_git_reads_the_copys_history(project, has_uncommitted_work):
    needs("dulwich")
    project.write({"a": ""})
    project.commit()
    project.write({"b": ""} if has_uncommitted_work else {})
    first = project.call("git", "rev-parse", "HEAD").strip()
    assert first in seen_in_copy(project, "subprocess.getoutput('dulwich log')")
