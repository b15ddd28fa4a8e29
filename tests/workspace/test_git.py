"""The copy is a git repository of its own."""

from support import control, fingerprint, needs, posix, real_tools, seen_in_copy


def test_only_the_plant_is_staged(project):
    project.write({"api/a": "", "api/b.bat": "x\r\n", ".gitattributes": "*.bat text eol=crlf\n"})
    project.commit()
    status = "subprocess.check_output(['git', 'status', '--porcelain'], text=True)"
    assert seen_in_copy(project, status, cwd="api") == "A  api/mark\n"


@posix
def test_git_in_the_copy_never_reaches_the_users_repository_even_from_a_hook(project):
    project.write({"a": "1"})
    project.commit()
    before = fingerprint(project.root)
    project.env |= {"GIT_DIR": str(project.root / ".git"), "GIT_INDEX_FILE": str(project.root / ".git/index")}
    assert seen_in_copy(project, "os.system('git rm -qf a && git commit -qm x && git tag v1 && git config a.b c')") == 0
    assert fingerprint(project.root) == before


@real_tools
def test_a_file_that_git_privately_excludes_is_skipped_in_the_copy_too(project):
    needs("ruff")
    project.write({"a.py": "", "legacy/b.py": ""})
    project.commit()
    project.write({".git/info/exclude": "legacy/"})
    plant = {"file": "legacy/b.py", "append": "import os\n"}
    assert project.run(control("c", "detected", checker="ruff", plant=plant, finding="F401")).outcomes == ["missed"]


@real_tools
def test_actionlint_sees_a_new_workflow_in_a_folder_that_is_no_repository(project):
    needs("actionlint", "git")
    workflow = "on: push\njobs:\n  a:\n    runs-on: ubuntu-latest\n    steps:\n      - run: 'true'\n"
    project.write({".github/workflows/a.yml": workflow})
    plant = {"file": ".github/workflows/new.yml", "write": workflow.replace("ubuntu-latest", "ubuntu-1")}
    assert project.run(control("c", "detected", checker="actionlint", plant=plant, finding="runner-label")).code == 0
