"""`keep`: build folders survive the baseline, but nothing that a plant left in them survives."""

import pytest
from samples import MARK
from support import CLEAN, control, fingerprint, needs, posix, real_tools, reporting

pytestmark = posix

CRATE = {
    ".gitignore": "target\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n[dependencies]\nslow = { path = "slow" }\n',
    "src/main.rs": 'fn main() { if slow::one() + 1 != 2 { eprintln!("wrong sum"); std::process::exit(1) } }\n',
    "slow/Cargo.toml": '[package]\nname = "slow"\nversion = "0.1.0"\n',
    "slow/src/lib.rs": "pub fn one() -> i32 { 1 }\n",
    "slow/build.rs": """use std::io::Write;
fn main() {
    let path = std::env::var("BUILDS").unwrap();
    std::fs::OpenOptions::new().append(true).open(path).unwrap().write_all(b"x").unwrap();
}
""",
}


@real_tools
@pytest.mark.parametrize("target", [None, "project/target", "elsewhere"])
@pytest.mark.parametrize(("keep", "builds"), [(["target"], 1), ([], 3)])
def test_cargo_builds_a_dependency_once_and_leaves_the_users_target_alone(project, target, keep, builds):
    needs("cargo", "git")
    project.write(CRATE | {"../builds": ""})
    project.env.pop("CARGO_TARGET_DIR", None)
    project.env["BUILDS"] = str(project.outside / "builds")
    project.env |= {"CARGO_TARGET_DIR": str(project.outside / target)} if target else {}
    project.call("cargo", "build", "--offline")
    project.commit()
    project.write({"../builds": ""})
    users_target = project.outside / (target or "project/target")
    before = fingerprint(users_target)
    run, plant = ["cargo", "run", "-q", "--offline"], {"file": "src/main.rs", "replace": "+ 1", "with": "+ 2"}
    ran = project.run(
        control("fault", "refused", run, keep=keep, plant=plant, finding={"message": "wrong sum"}),
        control("other", "refused", run, keep=keep, plant=MARK, finding={"message": "wrong sum"}),
    )
    assert ran.outcomes == ["ok", "false-success"], ran.out
    assert (project.outside / "builds").read_text() == "x" * builds
    assert before
    assert fingerprint(users_target) == before


def logging(project, script):
    """A command that runs a script, and adds what that prints to a log."""
    command = f"({script}) >> {project.outside}/log"
    return reporting(0, CLEAN, before=f"assert os.system({command!r}) == 0")


def log_of(project):
    return (project.outside / "log").read_text().splitlines()


@pytest.mark.parametrize(
    ("folder", "cwd"), [("build", "."), ("build/deep", "."), ("build", "api"), ("../build", "api")]
)
def test_a_kept_folder_is_put_back_as_the_baseline_left_it(project, folder, cwd):
    project.write({"api/a": ""})
    script = f"""
    if [ ! -d {folder} ]; then mkdir -p {folder}; cd {folder}; echo built > a; : > b; ln -s a c; echo baseline; exit; fi
    cd {folder}; echo $(ls) $(cat c); echo spoilt > a; rm b; : > added
    """
    keep = folder.removeprefix("../")
    case = project.run(control("c", "pass", logging(project, script), plant=MARK, keep=keep, cwd=cwd, repeat=2)).case
    assert (case["outcome"], case.get("warning", "")) == ("ok", "")
    assert log_of(project) == ["baseline", "a b c built", "a b c built"]


def test_commands_share_what_their_baselines_built_but_not_with_one_that_keeps_nothing(project):
    def builds(name):
        return logging(project, f"mkdir -p build; echo {name}: $(ls build); : > build/{name}")

    ran = project.run(
        control("a", "pass", builds("a"), plant=MARK, keep=["build"]),
        control("b", "pass", builds("b"), plant=MARK, keep=["build"]),
        control("c", "pass", builds("c"), plant=MARK),
        control("a again", "pass", builds("a"), plant=MARK, keep=["build"]),
    )
    assert ran.code == 0
    assert log_of(project) == ["a:", "a: a", "b: a", "b: a b", "c:", "c:", "a: a"]


def test_each_job_builds_in_its_own_copy(project):
    waits_for_both = (
        f"touch {project.outside}/up-$$; until [ $(ls {project.outside}/up-* | wc -l) = 2 ]; do sleep 0.05; done"
    )
    builds = f"mkdir build; pwd > build/home; {waits_for_both}; pwd"
    script = f'if [ -d build ]; then [ "$(cat build/home)" = "$PWD" ]; else {builds}; fi'
    controls = [control(str(n), "pass", logging(project, script), plant=MARK, keep=["build"]) for n in range(6)]
    assert project.run(*controls, flags=["--jobs", "2"]).code == 0
    assert len(log_of(project)) == len(set(log_of(project))) == 2


@real_tools
def test_make_sees_a_plant_as_newer_than_what_was_kept(project):
    needs("make")
    project.write({"a": "fine\n", "Makefile": "build/a: a\n\tmkdir -p build; cp a $@\n"})
    keys = {"plant": {"file": "a", "write": "BAD!\n"}, "finding": {"message": "BAD!"}, "keep": ["build"], "repeat": 3}
    assert project.run(control("c", "refused", "make -s; ! grep BAD build/a", **keys)).outcomes == ["ok"]


def test_a_folder_that_the_baseline_did_not_make_warns(project):
    case = project.run(control("c", "pass", reporting(0, CLEAN), plant=MARK, keep=["traget"])).case
    assert "`traget`, but the baseline built nothing there" in case["warning"]


def test_a_linked_folder_cannot_be_kept(project):
    project.write({"build/a": ""})
    keeps = control("c", "pass", reporting(0, CLEAN), plant=MARK, keep=["build"])
    case = project.run(keeps, workspace={"link": ["build"]}).case
    assert case["outcome"] == "not-planted"
    assert "Remove it from `workspace.link`" in case["reason"]


@pytest.mark.parametrize("keep", ["build", "build/deep"])
def test_a_link_out_of_the_tree_can_be_kept_only_once_git_ignores_it(project, keep):
    project.write({"../elsewhere/deep/a": "", ".gitignore": "build/\n"})
    (project.root / "build").symlink_to("../elsewhere")
    before = fingerprint(project.outside / "elsewhere")
    keeps = control("c", "pass", logging(project, "mkdir -p build/deep; : > build/deep/b"), plant=MARK, keep=[keep])
    assert "a pattern with no slash at its end" in project.run(keeps).case["reason"]
    project.write({".gitignore": "build\n"})
    assert project.run(keeps).outcomes == ["ok"]
    assert fingerprint(project.outside / "elsewhere") == before


@pytest.mark.parametrize("keep", [".", "../x", "/x", ".git"])
def test_a_path_that_cannot_be_kept_is_a_manifest_error(project, keep):
    ran = project.run(control("c", "pass", ["x"], plant=MARK, keep=[keep]))
    assert ran.code == 2
    assert "`keep[0]`" in ran.err


@pytest.mark.parametrize("key", [{"keep": ["build"]}, {"commit": True}])
def test_without_a_plant_the_key_warns(project, key):
    assert f"`{next(iter(key))}` has no effect" in project.run(control("c", "pass", reporting(0, CLEAN), **key)).out
