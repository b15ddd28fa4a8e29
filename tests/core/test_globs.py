"""The dialect of glob for paths, against a plain matcher that is slow but easy to believe."""

import random
from fnmatch import fnmatchcase

from verdict_gate.core.globs import path_matches, without_choices


def plainly_matches(glob, names):
    if not glob or not names:
        return not glob and not names
    if glob[0] == "**":
        return not glob[1:] or any(plainly_matches(glob[1:], names[start:]) for start in range(len(names)))
    return fnmatchcase(names[0], glob[0]) and plainly_matches(glob[1:], names[1:])


def test_it_agrees_with_the_plain_matcher():
    rng, answers = random.Random(24), set()
    for _ in range(20_000):
        names = ("".join(rng.choices(["a", "b", "*", "?", "{a,bb}"], k=rng.randint(1, 4))) for _ in range(3))
        glob = "/".join(rng.sample(["**", "**", "*", "a*", *names], rng.randint(1, 4)))
        path = ["".join(rng.choices("ab", k=rng.randint(1, 3))) for _ in range(rng.randint(1, 5))]
        if not set(glob) <= set("ab/"):
            expected = any(plainly_matches(spelling.split("/"), path) for spelling in without_choices(glob))
            assert path_matches(glob, "/".join(path)) == expected, (glob, path)
            answers.add(expected)
    assert answers == {True, False}


def test_a_glob_on_which_backtracking_would_never_end_gets_an_answer():
    assert not path_matches("**/" * 30 + "x*.py", "a/" * 100 + "y.py")
    assert not path_matches("**/a/" * 30 + "x", "a/" * 100 + "y")
    assert not path_matches("*a" * 30 + "b", "a" * 200)
