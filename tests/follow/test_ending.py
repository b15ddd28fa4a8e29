"""Whether a short script fails. Bash is the oracle."""

import random
import subprocess

import pytest
from support import needs, posix

from verdict_gate.follow.ending import fails
from verdict_gate.follow.shell import Strictness

VARIABLES = {"RESULT": "failure"}
COMMANDS = [
    *("echo a", "true", "false", "exit 0", "exit 1", "test failure = success", '[ "$RESULT" != success ]'),
    *('[[ a == b || "${RESULT}" == failure ]]', '[ -z "" ]', "echo a | cat", "set +e", "sh -c false", "RESULT=success"),
]
SHAPES = [
    *("{}; {}", "{}\n{}", "{} && {}", "{} || {}", "! {{ {}; }}", "{{ {}; }}", "( {} )"),
    *("if {}; then {}; fi", "if {}; then {}; elif {}; then {}; else {}; fi"),
]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("echo 'It failed.' >> $GITHUB_STEP_SUMMARY", False),
        ('echo "$(cat log)"\nexit 1', True),
        ('if [ "$RESULT" != success ]; then\n  echo no\n  exit 1\nfi', True),
        ('[ "$RESULT" = skipped ] && exit 1\necho done', False),
        ("./report.sh; exit 1", True),
        ("./report.sh", None),
        ('test "$OTHER" = success', None),
        ("echo failed=true >> $GITHUB_ENV", None),
        ("for a in b; do exit 1; done", None),
    ],
)
def test_the_usual_ways_to_fail_on_an_outcome(script, expected):
    assert fails(script, VARIABLES, Strictness(stops_on_error=True)) is expected


def random_script(rng, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice(COMMANDS)
    return rng.choice(SHAPES).format(*(random_script(rng, depth - 1) for _ in range(5)))


@posix
def test_whatever_it_decides_is_what_bash_does(project):
    needs("bash")
    rng, decided = random.Random(25), 0
    for _ in range(600):
        script = random_script(rng, rng.randint(1, 3))
        if (expected := fails(script, VARIABLES, Strictness(stops_on_error=True))) is not None:
            ran = subprocess.run(["bash", "-ec", script], env=project.env | VARIABLES, capture_output=True)
            assert bool(ran.returncode) == expected, script
            decided += 1
    assert decided > 200
