import os
import subprocess
import sys

import pytest
from support import RUNNING_MARKS, Project


def pytest_addoption(parser):
    parser.addoption("--real-tools", action="store_true", help="also run the tests that call real checkers and tools")
    parser.addoption("--require-programs", action="store_true", help="run those too, and fail if a program is missing")
    parser.addoption("--renew", action="store_true", help="write the generated files again before comparing them")
    parser.addoption("--part", type=part, default=(1, 1), metavar="K/N", help="run the Kth of N parts of the tests")


def part(text):
    number, count = map(int, text.split("/"))
    if not 1 <= number <= count:
        raise ValueError(text)
    return number, count


def pytest_collection_modifyitems(config, items):
    """Deal whole files out, so that a module's fixture runs once. Every part agrees on the order of their names."""
    if not any(map(config.getoption, ("--real-tools", "--require-programs", "markexpr"))):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("real_tools")])
        items[:] = [item for item in items if not item.get_closest_marker("real_tools")]
    number, count = config.getoption("--part")
    dealt = set(sorted({item.path for item in items})[number - 1 :: count])
    items[:] = [item for item in items if item.path in dealt]


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    RUNNING_MARKS.clear()
    RUNNING_MARKS.update(mark.name for mark in item.iter_markers())


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and item.config.getoption("--require-programs") and "not installed" in str(report.longrepr):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def assert_current(request):
    """A function that checks a generated file against the text that it should now hold."""

    def check(path, text):
        if request.config.getoption("--renew"):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(text.encode())
        assert text == path.read_bytes().decode(), "If this change is intended, run scripts/renew."

    return check


@pytest.fixture(scope="session")
def wheels(tmp_path_factory):
    """What pip needs to build a package and to test it, fetched once."""
    folder = tmp_path_factory.mktemp("wheels")
    packages = ["setuptools", "wheel", "pytest", "colorama"]  # uv resolves for Windows too
    command = [sys.executable, "-m", "pip", "download", "-q", "--retries=1", "-d", folder, *packages]
    if subprocess.run(command, capture_output=True).returncode:
        pytest.skip("setuptools is not installed: pip could not fetch it")
    return {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": os.fspath(folder)}
