"""The gate's exit code, and the split into shards."""

import itertools
import random

from verdict_gate.core.outcome import Outcome
from verdict_gate.core.problem import Problem
from verdict_gate.core.spec import Expect
from verdict_gate.results.record import GateRun, Result, Shard

MIXES = [mix for size in range(4) for mix in itertools.product(Outcome, repeat=size)]


def run_with(outcomes):
    return GateRun(tuple(Result("c", Expect.PASS, outcome, "why") for outcome in outcomes))


def test_the_gate_is_green_only_when_a_control_held_and_none_failed():
    for outcomes in MIXES:
        green = "ok" in outcomes and set(outcomes) <= {"ok", "skipped"}
        violated = set(outcomes) & {"bypassed", "flaky", "missed", "false-alarm", "false-success", "wrong-reason"}
        assert run_with(outcomes).exit_code == (0 if green else 3 if violated else 1), outcomes


def test_a_run_with_a_problem_is_never_green():
    problems = (Problem("A shard is missing."),)
    assert all(run_with(outcomes)._replace(problems=problems).exit_code != 0 for outcomes in MIXES)


def test_an_aborted_run_exits_1_whatever_it_saw():
    assert {run_with(outcomes).aborted(Problem("It was cancelled.")).exit_code for outcomes in MIXES} == {1}


def test_shards_partition_the_controls_evenly():
    rng = random.Random(8)
    for _ in range(300):
        controls, total = list(range(rng.randrange(60))), rng.randint(1, 20)
        shares = [controls[Shard(number, total).share] for number in range(1, total + 1)]
        assert sorted(one for share in shares for one in share) == controls
        assert max(map(len, shares)) - min(map(len, shares)) <= 1
