import pytest
from support import needs


@pytest.fixture
def shop(project):
    """A project for `init`. Its checker is ruff, as that is the fastest real one."""
    needs("git", "ruff")
    project.write({"src/a.py": "A = 1\n", "src/b.py": "B = 1\n", "ruff.toml": "lint.select = ['F']\n"})
    project.env["RUNS"] = str(project.outside / "runs")
    project.env.pop("CI", None)
    return project
