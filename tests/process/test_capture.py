"""All of a command's output is searched, and only a bounded part of it is kept."""

import pytest
from support import FINDING, FLOOD, PYTHON, control, linux, posix, python, reporting, run_with_limits


def refusal(run):
    return control("c", "refused", run, finding={"message": "Aborted"})


@posix
@pytest.mark.parametrize("then", ["echo Aborted > /dev/stderr", "yes Aborted | head -c 3000000 >&2"])
def test_later_output_never_hides_a_crash(project, then):
    assert project.run(refusal(f"{PYTHON} -c 1/0 || {then}; exit 2")).outcomes == ["broken"]


def test_a_message_is_found_anywhere_in_long_output(project):
    assert project.run(refusal(python("print('Aborted'); print('x\\n' * 10**6); sys.exit(2)"))).code == 0


@linux
def test_a_gigabyte_of_output_before_a_report_changes_nothing(project):
    assert run_with_limits(
        project, *project.run_words(control("c", "detected", reporting(3, FINDING, before=FLOOD)))
    ).outcomes == ["ok"]


@linux
def test_a_message_is_found_after_a_gigabyte_of_output(project):
    refuses = refusal(python(f"{FLOOD}\nsys.exit('Aborted')"))
    assert run_with_limits(project, *project.run_words(refuses)).outcomes == ["ok"]
