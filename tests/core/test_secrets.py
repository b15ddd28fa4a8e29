"""Which text counts as a secret."""

import pytest

from verdict_gate.core.secrets import Redactor


@pytest.mark.parametrize(
    "name", ["GITHUB_TOKEN", "aws_secret_access_key", "PGPASSWORD", "NPM_AUTH", "MYSQL_PWD", "SENTRY_DSN"]
)
def test_names_that_look_secret(name):
    assert Redactor([(name, "hunter2")]).mask("it is hunter2") == "it is ***"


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
    assert Redactor([(name, value)]).mask(f"<{shown}>") == "<***>"


def test_ordinary_variables_and_switches_are_left_alone():
    variables = {
        "PWD": "/home/me",
        "GIT_AUTHOR_NAME": "home",
        "KEYBOARD": "home",
        "PATH": "/home",
        "USE_TOKEN": "true",
        "KEY": "1",
    }
    assert Redactor(variables.items()).mask("/home/me true 1") == "/home/me true 1"


def test_overlapping_secrets_leave_nothing():
    assert Redactor([("A_TOKEN", "abcdXYZW"), ("B_TOKEN", "XYZWefg")]).mask("<abcdXYZWefg>") == "<***>"


def test_in_a_message_only_what_is_quoted_is_masked():
    assert Redactor([("SECRET_KEY", "test")]).mask_message("The test `a test` ran.") == "The test `a ***` ran."
