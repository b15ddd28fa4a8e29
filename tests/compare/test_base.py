"""Which commit a change is held against: on a command line, for each event, and under act."""

import json
import re

import pytest
from comparing import SOURCES, ci, commit, compare, edit, rows
from support import REPOSITORY, linux, needs, real_tools
from workflows import USES, WORKFLOW, act_on

IDENTITY = ("-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false")


def git(project, *words):
    return project.call("git", *IDENTITY, *words).strip()


def branch_off(project, more=None):
    """The branch `pr` weakens the tests. Since it began, main has weakened the linter, and has become stricter too."""
    commit(project, SOURCES | ci("ruff check", "- run: mypy src", "- run: echo", "pytest") | (more or {}))
    start = git(project, "rev-parse", "HEAD")
    git(project, "checkout", "-qb", "pr")
    edit(project, {WORKFLOW: ("pytest", "pytest || true")})
    project.commit()
    commit(project, {"README.md": "# Later\n"})
    git(project, "checkout", "-q", "main")
    edit(project, {WORKFLOW: ("ruff check", "ruff check --ignore F")})
    commit(project, {"mypy.ini": "[mypy]\nstrict = True\n"})
    git(project, "checkout", "-q", "pr")
    return start


def merge(project):
    """Check out what GitHub would make of the pull request."""
    git(project, "checkout", "-q", "--detach", "main")
    git(project, "merge", "-q", "--no-ff", "-m", "merge", "pr")


def cut_to(project, depth):
    """Make the clone shallow, as a checkout at this depth is."""
    git(project, "branch", "-f", "kept", "HEAD")
    clone = project.outside / f"depth-{depth}-{git(project, 'rev-parse', 'HEAD')[:7]}"
    git(project, "clone", "-q", f"--depth={depth}", "--branch=kept", project.root.as_uri(), str(clone))
    project.root = clone


def event_file(project, **payload):
    path = project.outside / "event.json"
    path.write_text(json.dumps({"repository": {"default_branch": "main"}} | payload))
    return str(path)


def in_event(project, name, **payload):
    project.in_actions()
    project.env |= {"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": event_file(project, **payload)}


def pull_request(project, base):
    return {"head": {"sha": git(project, "rev-parse", "pr"), "ref": "pr"}, "base": {"sha": base, "ref": "main"}}


def assert_only_its_own(ran):
    assert ran.code == 3, ran.err
    assert [case["tool"] for case in ran.results["cases"]] == ["pytest"], rows(ran)


@pytest.mark.parametrize("words", [(), ("main",), ("main", "--head", "pr"), ("--head=HEAD",)])
def test_the_base_is_where_the_branch_began(project, words):
    branch_off(project)
    assert_only_its_own(compare(project, *words))


def test_a_named_head_leaves_the_working_tree_aside(project):
    branch_off(project)
    edit(project, {WORKFLOW: (" || true", "")})
    assert (compare(project).code, compare(project, "--head", "HEAD").code) == (0, 3)


def test_on_the_default_branch_what_is_not_pushed_counts(project):
    start = branch_off(project)
    git(project, "checkout", "-q", "main")
    assert compare(project).results["cases"] == []
    git(project, "update-ref", "refs/remotes/origin/main", start)
    assert [case["tool"] for case in compare(project).results["cases"]] == ["ruff"]


def test_it_works_from_a_folder_and_in_a_linked_worktree(project):
    branch_off(project)
    git(project, "worktree", "add", "-q", "--detach", str(project.outside / "linked"), "pr")
    project.root = project.outside / "linked"
    assert_only_its_own(project.gate("compare", "--results", project.results_file, cwd="src/shop"))


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("nowhere",), "The base `nowhere` is not in this clone. Check the name"),
        (("--", "--output=a"), "The base `--output=a` is not in this clone"),
        (("--head", "nowhere"), "There is no commit `nowhere`"),
        (("--accept", " "), "`--accept` needs a reason"),
    ],
)
def test_wrong_use_exits_2(project, words, message):
    branch_off(project)
    ran = project.gate("compare", *words)
    assert ran.code == 2
    assert message in ran.err


def test_it_needs_a_repository_a_commit_and_a_default_branch(project):
    needs("git")
    assert "the gate needs git, and a repository" in compare(project).err
    project.call("git", "init", "-q", "-b", "trunk")
    assert "There is no commit `HEAD`" in compare(project).err
    project.commit()
    assert "can't tell which branch is the default" in compare(project).err


def test_a_merge_commit_is_held_against_its_first_parent_and_not_the_events_older_base(project):
    payload = pull_request(project, branch_off(project))
    merge(project)
    cut_to(project, 2)
    in_event(project, "pull_request", pull_request=payload)
    assert_only_its_own(compare(project))


def test_a_branch_that_ends_in_a_merge_of_its_own_is_not_taken_for_that_commit(project):
    branch_off(project)
    git(project, "merge", "-q", "-m", "update", "main")
    in_event(project, "pull_request", pull_request=pull_request(project, git(project, "rev-parse", "main")))
    project.env["GITHUB_SHA"] = "1" * 40
    assert_only_its_own(compare(project))


@pytest.mark.parametrize(("is_merged", "depth"), [(True, 2), (False, 0)])
def test_a_base_that_is_not_there_names_the_depth(project, is_merged, depth):
    payload = pull_request(project, branch_off(project))
    if is_merged:
        merge(project)
    cut_to(project, 1)
    in_event(project, "pull_request", pull_request=payload)
    ran = compare(project)
    assert (ran.code, project.outputs["passed"]) == (2, "false")
    assert f"`fetch-depth: {depth}`" in ran.err


@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
def test_a_checkout_without_the_pull_request_is_no_pass(project, event):
    start = branch_off(project)
    git(project, "checkout", "-q", "main")
    in_event(project, event, pull_request=pull_request(project, start))
    ran = compare(project)
    assert ran.code == 2
    assert "does not hold the pull request's changes" in ran.err


def test_a_merge_group_is_held_against_its_base(project):
    branch_off(project)
    merge(project)
    in_event(project, "merge_group", merge_group={"base_sha": git(project, "rev-parse", "main")})
    assert_only_its_own(compare(project))


@pytest.mark.parametrize(
    ("before", "forced", "code"),
    [("HEAD~2", False, 3), ("HEAD~1", False, 0), ("0" * 40, False, 3), ("1" * 40, True, 3), ("1" * 40, False, 2)],
)
def test_a_push_is_held_against_what_was_there_or_else_the_default_branch(project, before, forced, code):
    branch_off(project)
    in_event(project, "push", before=git(project, "rev-parse", before), forced=forced, ref="refs/heads/pr")
    assert compare(project).code == code


def test_a_partial_clone_is_refused_and_nothing_is_fetched(project):
    branch_off(project)
    git(project, "config", "uploadpack.allowFilter", "true")
    git(project, "clone", "-q", "--filter=blob:none", project.root.as_uri(), str(project.outside / "partial"))
    project.root = project.outside / "partial"
    packs = sorted(project.root.glob(".git/objects/pack/*"))
    ran = compare(project, "origin/main")
    assert ran.code == 2
    assert "This is a partial clone" in ran.err
    assert sorted(project.root.glob(".git/objects/pack/*")) == packs


@real_tools
@linux
def test_the_manuals_workflow_is_red_then_green_once_accepted_and_names_the_depth_that_it_lacks(project):
    (text,) = re.findall(r"(?ms)^```yaml\n(.*?)^```", (REPOSITORY / "docs/compare.md").read_text(encoding="utf-8"))
    own, full = ".github/workflows/compare.yml", project.root
    start = branch_off(project, {own: text.replace("OWNER/verdict-gate@v1", USES)})

    def as_a_pull_request(depth):
        event = event_file(project, number=1, pull_request=pull_request(project, start))
        merge(project)
        cut_to(project, depth)
        done = act_on(project, "pull_request", "-W", own, "-e", event)
        project.root = full
        return done.returncode, done.stdout

    code, log = as_a_pull_request(2)
    assert code == 1
    assert f"::error file={WORKFLOW},line=13,title=weaker%3A pytest::" in log
    assert "This change weakens the checks in 1 place" in log

    git(project, "checkout", "-q", "pr")
    assert compare(project, "--accept", "The tests are being rewritten.").code == 0
    project.commit()
    code, log = as_a_pull_request(2)
    assert code == 0, log
    assert "It is accepted: `The tests are being rewritten.`" in log

    code, log = as_a_pull_request(1)
    assert code == 1
    assert "Give the checkout `fetch-depth: 2`." in log
