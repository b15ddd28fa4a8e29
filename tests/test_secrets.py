"""Secrets never reach a file, whole or in part, however the text around them is cut or escaped."""

import pytest
from support import CLEAN, PYTHON, checker, control, python

from verdict_gate.core import limits
from verdict_gate.core.secrets import Redactor

SECRET = "QZ1|QZ2`QZ3<QZ4'QZ5\"QZ6&QZ7%QZ8"


def everything_said(project, *controls):
    project.in_actions()
    ran = project.run(*controls, flags=["--junit", "j.xml"])
    assert ran.code in (1, 3)
    files = (project.results_file, project.root / "j.xml")
    return "".join([ran.out, ran.err, project.summary, *(path.read_text(encoding="utf-8") for path in files)])


def test_a_secret_is_masked_wherever_it_appears(project):
    project.env |= {
        "API_TOKEN": SECRET,
        "DEPLOY_KEY": "QZline-one\nQZline-two",
        "DATABASE_URL": "db://me:QZpass@host/x",
    }
    prints = "for name in 'API_TOKEN', 'DEPLOY_KEY', 'DATABASE_URL', 'OWN_PASSWORD': print(os.getenv(name))"
    reports = checker(3, {"id": SECRET, "ok": False, "violation": "x" * 185 + SECRET, "file": SECRET})
    project.write({"a": "x\n", "reports.py": reports[-1]})
    said = everything_said(
        project,
        control("prints", "pass", python(prints), env={"OWN_PASSWORD": "QZown", "PLAIN": "QZplain"}, args=[SECRET]),
        control("reports", "detected", [PYTHON, "reports.py"], finding={"message": "other"}),
        control("planted", "detected", checker(0, CLEAN), plant={"file": "a", "append": SECRET}),
    )
    assert "***" in said and "QZ" not in said


@pytest.mark.parametrize("kept", [limits.EVIDENCE_CHARS, limits.LOG_TAIL_BYTES])
def test_a_secret_that_straddles_a_cut_leaves_no_half(project, kept):
    project.env["API_TOKEN"] = SECRET
    assert "QZ" not in everything_said(
        project, control("c", "pass", python(f"print(os.environ['API_TOKEN'] + '.' * {kept - 20})"))
    )


@pytest.mark.parametrize(
    "name", ["GITHUB_TOKEN", "aws_secret_access_key", "PGPASSWORD", "NPM_AUTH", "MYSQL_PWD", "SENTRY_DSN"]
)
def test_names_that_look_secret(name):
    assert Redactor([(name, "hunter2")]).text("it is hunter2") == "it is ***"


@pytest.mark.parametrize(
    ("name", "value", "shown"),
    [
        ("DATABASE_DSN", "db://me:hunter2@host/app", "hunter2"),
        ("CACHE_URL", "redis://:ab@hunter2@host", "ab@hunter2"),
        ("INDEX_URL", "https://0123456789abcdef@host/simple", "0123456789abcdef"),
        ("DB_PASSWORD", 'a"b\\c', 'a\\"b\\\\c'),
    ],
)
def test_a_secret_in_a_url_or_in_json(name, value, shown):
    assert Redactor([(name, value)]).text(f"<{shown}>") == "<***>"


def test_ordinary_variables_and_switches_are_left_alone():
    variables = {
        "PWD": "/home/me",
        "GIT_AUTHOR_NAME": "home",
        "KEYBOARD": "home",
        "PATH": "/home",
        "USE_TOKEN": "true",
        "KEY": "1",
    }
    assert Redactor(variables.items()).text("/home/me true 1") == "/home/me true 1"


def test_overlapping_secrets_leave_nothing():
    assert Redactor([("A_TOKEN", "abcdXYZW"), ("B_TOKEN", "XYZWefg")]).text("<abcdXYZWefg>") == "<***>"
