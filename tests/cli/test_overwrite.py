"""An output path never destroys one of the user's files."""

import pytest
from support import control_that_holds


def test_an_output_may_not_overwrite_the_manifest(project):
    assert project.run(control_that_holds(), flags=["--summary", project.manifest_file]).code == 2
    assert "holds" in project.manifest_file.read_text()


@pytest.mark.parametrize(("name", "text"), [("gate.toml", "[[control]]"), ("gate.json", '{\n "control": [\n]}')])
def test_an_output_may_not_overwrite_another_manifest(project, name, text):
    project.write({name: text})
    assert project.gate("run", "--summary", name).code == 2
    assert (project.root / name).read_text() == text


def test_two_outputs_may_not_share_a_path(project):
    ran = project.run(control_that_holds(), flags=["--summary", "out", "--junit", "./out"])
    assert ran.code == 2
    assert "would overwrite another output" in ran.err
