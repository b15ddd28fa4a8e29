"""Modes, links and packages reach the copy as they are."""

import pytest
from support import control, fingerprint, needs, posix, real_tools, seen_in_copy


@posix
def test_a_files_mode_is_kept(project):
    project.write({"tool": ""})
    (project.root / "tool").chmod(0o755)
    assert seen_in_copy(project, "os.stat('tool').st_mode & 0o777") == 0o755


@posix
@pytest.mark.parametrize("absolute", [False, True])
def test_a_link_into_the_tree_leads_into_the_copy(project, absolute):
    project.write({"data": "inside"})
    (project.root / "link").symlink_to(project.root / "data" if absolute else "data")
    project.commit()
    assert seen_in_copy(project, "os.readlink('link')") == "data"


@posix
def test_a_link_out_of_the_tree_still_works(project):
    project.write({"../shared-file": "outside"})
    (project.root / "link").symlink_to("../shared-file")
    project.commit()
    assert seen_in_copy(project, "open('link').read()") == "outside"


@real_tools
@posix
def test_npm_workspaces_reach_the_planted_package(project):
    needs("node", "git")
    test = (
        "require('left'); require('right');require('node:test')('sum', () => require('node:assert')(require('@a/lib')))"
    )
    files = {"lib/index.js": "module.exports = true", "web/package.json": "{}", "web/a.test.js": test}
    installed = ("node_modules/left/index.js", "node_modules/@a/other/index.js", "web/node_modules/right/index.js")
    project.write(files | dict.fromkeys(installed, "") | {".gitignore": "node_modules/\n"})
    (project.root / "node_modules/@a/lib").symlink_to("../../lib")
    before = fingerprint(project.root)
    plant = {"file": "lib/index.js", "replace": "true", "with": "false"}
    ran = project.run(control("c", "detected", checker="node-test", cwd="web", plant=plant, finding="sum"))
    assert (ran.outcomes, fingerprint(project.root)) == (["ok"], before)


@real_tools
@posix
@pytest.mark.parametrize("workspace", [{}, {"link": ["node_modules"]}])
@pytest.mark.parametrize(
    "script",
    [
        "npm ci",
        "npm install",
        "npm uninstall @a/dep",
        "rm -rf node_modules/* node_modules/.bin/*",
        "echo planted > node_modules/.cache/tool",
    ],
)
def test_an_installer_or_a_cache_leaves_the_users_packages_alone(project, script, workspace):
    needs("npm", "git")
    project.env |= {"npm_config_cache": str(project.outside / "npm"), "npm_config_offline": "true"}
    package = '{"name": "@a/dep", "version": "1.0.0", "bin": {"dep": "index.js"}}'
    project.write({"../dep/package.json": package, "../dep/index.js": "#!/usr/bin/env node\n"})
    project.write({"package.json": "{}", ".gitignore": "node_modules/\n"})
    project.call("npm", "pack", "../dep")
    project.call("npm", "install", "./a-dep-1.0.0.tgz")
    project.write({"node_modules/.cache/tool": "clean"})
    project.commit()
    before = fingerprint(project.root)
    assert seen_in_copy(project, f"os.system('node_modules/.bin/dep && {script}')", workspace=workspace) == 0
    assert fingerprint(project.root) == before


@posix
@pytest.mark.parametrize(
    "script",
    [
        "echo planted > node_modules/dep/index.js",
        "rm -rf node_modules/dep/",
        "echo planted > node_modules/own/built",
    ],
)
@pytest.mark.parametrize("is_ignored", [True, False])
def test_what_a_run_writes_into_a_package_is_gone_afterwards(project, script, is_ignored):
    project.write({".gitignore": "built\n" + "node_modules\n" * is_ignored})
    project.commit()
    project.write({"node_modules/dep/index.js": "real", "local/built": "real"})
    (project.root / "node_modules/own").symlink_to(project.root / "local")
    before = fingerprint(project.root)
    finds_the_real_ones = 'test "$(cat node_modules/dep/index.js node_modules/own/built)" = realreal'
    assert seen_in_copy(project, f"os.system({f'{finds_the_real_ones} && {script}'!r})") == 0
    assert fingerprint(project.root) == before


def test_git_sees_a_change_to_committed_packages(project):
    project.write({"node_modules/dep/index.js": "old"})
    project.commit()
    status = "subprocess.getoutput('git diff --name-only')"
    seen = seen_in_copy(project, f"[{status}, Path('node_modules/dep/index.js').write_text('newer'), {status}]")
    assert seen == ["", 5, "node_modules/dep/index.js"]


@real_tools
@posix
def test_pnpm_finds_the_copys_packages_installed_and_leaves_the_users_alone(project):
    needs("pnpm", "npm")
    project.env |= {"pnpm_config_store_dir": str(project.outside / "store"), "pnpm_config_offline": "true"}
    package = '{"name": "dep", "version": "1.0.0", "bin": {"dep": "index.js"}}'
    program = "#!/usr/bin/env node\nconsole.log(__filename, process.env.NODE_PATH)"
    project.write({"../dep/package.json": package, "../dep/index.js": program, ".gitignore": "node_modules\n"})
    project.write({"package.json": '{"scripts": {"lint": "dep"}, "dependencies": {"dep": "file:dep-1.0.0.tgz"}}'})
    project.call("npm", "pack", "../dep")
    project.call("pnpm", "install")
    project.commit()
    before = fingerprint(project.root)
    cwd, output = seen_in_copy(project, "[os.getcwd(), subprocess.getoutput('pnpm lint')]")
    assert (f"{cwd}/node_modules/.pnpm" in output, f"{project.root}/" in output) == (True, False), output
    assert fingerprint(project.root) == before
