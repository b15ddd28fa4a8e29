"""Where the copy lies, and the variables that lead to it."""

import pytest
from support import seen_in_copy


@pytest.fixture
def monorepo(project):
    project.write({"top.cfg": "", "api/a": ""})
    project.commit()
    project.env["TOOLPATH"] = str(project.root / "api")
    return project


def test_the_copy_lies_in_tmpdir(monorepo):
    assert seen_in_copy(monorepo, "os.getcwd()", cwd="api").startswith(str(monorepo.temp))


def test_the_copy_holds_the_repository_above_the_working_directory(monorepo):
    assert seen_in_copy(monorepo, "os.path.exists('../top.cfg')", cwd="api")


@pytest.mark.parametrize(("name", "below"), [("PWD", ""), ("TOOLPATH", ""), ("GITHUB_WORKSPACE", "api")])
def test_a_variable_leads_to_the_copy(monorepo, name, below):
    assert seen_in_copy(monorepo, f"Path(os.environ[{name!r}], {below!r}) == Path.cwd()", cwd="api")


def test_a_checkout_in_a_subfolder_keeps_its_place_in_the_workspace(project):
    project.write({"repos/app/a": ""})
    project.commit("repos/app")
    project.in_actions()
    assert seen_in_copy(project, "Path(os.environ['GITHUB_WORKSPACE'], 'repos/app') == Path.cwd()", cwd="repos/app")
