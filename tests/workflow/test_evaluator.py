"""GitHub's expressions, with and without unknown values."""

import math
import random

import pytest

from verdict_gate.workflow.evaluator import UNKNOWN, Fields, Unknown, evaluate, truth, value_of
from verdict_gate.workflow.expression_syntax import ExpressionError, names_in, parse

CONTEXTS = {
    "matrix": {"Python": 3.1, "flag": True, "text": "false", "list": ["a", 2], "rows": [{"id": 1}, {}, {"id": 3}]},
    "open": Fields(lambda name: "known" if name == "a" else UNKNOWN),
    "x": UNKNOWN,
    "ref": Unknown(begins="refs/pull/", ends="/merge"),
}


def result(expression):
    return evaluate(parse(expression), CONTEXTS)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("matrix.python == '3.10'", True),
        ("'3.1' == '3.10'", False),
        ("matrix.flag == 'true'", False),
        ("!matrix.text", False),
        ("matrix.absent == false && matrix.absent == '' && null == 0", True),
        ("'Straße' == 'STRAßE' && 'ß' != 'SS'", True),
        ("NaN == NaN || NaN >= NaN", False),
        ("' 0x10 ' > 15 && 'b' > 'A'", True),
        ("matrix.list == matrix.list && fromJSON('[]') != fromJSON('[]')", True),
        ("1 == 2 < 3", True),
        ("0 || '' || 'last' && 7", 7),
        ("MATRIX['LIST'][1.9]", 2),
        ("matrix.rows.*.id", [1, 3]),
        ("contains(matrix.list, '2') && contains('Haystack', 'ST') && !contains(matrix, 'flag')", True),
        ("startsWith(matrix.python, 3) && endsWith('it''s', '''S')", True),
        ("format('{{{0}}} {1} {0}', 1.50, null)", "{1.5}  1.5"),
        ("join(matrix.list, ' + ')", "a + 2"),
        ("toJSON(fromJSON('{\"a\":[1.0]}'))", '{\n  "a": [\n    1\n  ]\n}'),
        ("case(false, 1, matrix.flag, 2, 3)", 2),
        ("open.a", "known"),
    ],
)
def test_known_values_follow_githubs_rules(expression, value):
    assert (result(expression), isinstance(result(expression), bool)) == (value, isinstance(value, bool))


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("x && false", False),
        ("x || 'a'", True),
        ("!(x && matrix.absent)", True),
        ("x || false", None),
        ("x == x", None),
        ("(x && false) == false", None),
        ("open.b == 'a'", None),
        ("contains(open.*, 'known')", None),
        ("ref == 'refs/heads/main'", False),
        ("ref == 'refs/pull/7/merge'", None),
        ("startsWith(ref, 'refs/') && endsWith(ref, 'MERGE')", True),
        ("startsWith(ref, 'refs/tags/')", False),
        ("format('{0} && false', x)", True),
        ("x && fromJSON('not JSON')", None),
    ],
)
def test_what_is_decided_with_an_unknown_value(expression, expected):
    assert truth(result(expression)) is expected


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("${{ 1 == 1 }}", True),
        ("${{ false }} ", "false "),
        ("{a} ${{ '}}' }}", "{a} }}"),
        ("${{ nothing.x }}", UNKNOWN),
    ],
)
def test_a_text_keeps_a_type_only_if_it_is_one_expression(text, value):
    assert value_of(text, {}) == value


@pytest.mark.parametrize(
    "expression",
    [
        *("1 +", "a = b", "'open", "(1", "1 2", "matrix.1", "matrix[", '"text"', "1 && && 2", "-x"),
        *("nothing", "nothing()", "contains(1)", "case(1, 2, 3)", "format('{1}', 0)", "format('}')", "fromJSON('')"),
    ],
)
def test_what_github_refuses_is_an_error(expression):
    with pytest.raises(ExpressionError):
        result(expression)


@pytest.mark.parametrize(
    ("expression", "words"),
    [
        ("1 || " * 4_200 + "1", "more than 21,000 characters"),
        ("(" * 10_000 + "1" + ")" * 10_000, "more than 50 deep"),
        ("!" * 50 + "1", "more than 50 deep"),
        ("x" + ".a" * 5_000, "more than 50 deep"),
        ("1" + "==1" * 5_000, "more than 50 deep"),
        ("format('{0}{0}{0}{0}{0}{0}{0}{0}', " * 40 + "'a'" + ")" * 40, "too long"),
        ("toJSON(" * 45 + "'\"'" + ")" * 45, "too long"),
    ],
    ids=range(7),
)
def test_an_expression_beyond_githubs_limits_is_refused(expression, words):
    with pytest.raises(ExpressionError, match=words):
        result(expression)


def test_an_expression_at_the_limits_is_evaluated():
    assert [result("!" * 49 + "1"), result("0 || " * 4_199 + "1")] == [False, 1]


def test_the_names_that_an_expression_reads():
    tree = parse("Matrix['a'].b || contains(steps.*.outcome, env[inputs.name]) && 'github.sha'")
    assert list(names_in(tree)) == [("matrix", "a", "b"), ("steps",), ("env",), ("inputs", "name")]


LITERALS = ["null", "true", "false", "0", "1", "NaN", "''", "' '", "'0'", "'a'", "'ab'", "'A1b'", "'{0}{1}'", "'[1]'"]
VALUES = [None, True, False, 0, 1, math.nan, "", " ", "0", "1", "a", "B", "ab", "{0}", "[]", [], ["a"], {}, {"a": "a"}]
SHAPES = [
    *(f"({{}} {operator} {{}})" for operator in ("&&", "||", "&&", "||", "==", "!=", "<", "<=", ">", ">=")),
    *("!({})", "({}).a", "({}).*", "({}).*.a", "({})[{}]", "toJSON({})", "fromJSON({})", "case({} == 1, {}, {})"),
    *(f"{name}({{}}, {{}})" for name in ("contains", "startsWith", "endsWith", "join")),
    *("format({}, {}, {})", "format('a{{0}}{{1}}', {}, {})", "format('{{0}}b', {})"),
]


def random_expression(rng, depth):
    if not depth or rng.random() < 0.15:
        return rng.choice([rng.choice(LITERALS), rng.choice(["any", "any", "true_one", "text", "list", "open"])])
    return rng.choice(SHAPES).format(*(random_expression(rng, depth - 1) for _ in range(3)))


def holds_for(decided, value):
    """Whether `value` is one that the evaluator's answer leaves open."""
    if isinstance(decided, Fields):
        return isinstance(value, dict)
    if isinstance(decided, Unknown):
        begins, ends = decided.begins, decided.ends
        is_such_a_text = not begins + ends or (
            isinstance(value, str) and value.startswith(begins) and value.endswith(ends)
        )
        return truth(decided) in (None, truth(value)) and is_such_a_text
    if isinstance(decided, list):
        return isinstance(value, list) and len(value) == len(decided) and all(map(holds_for, decided, value))
    if isinstance(decided, dict):
        return isinstance(value, dict) and holds_for(list(decided.values()), list(value.values()))
    return repr(decided) == repr(value)


def test_whatever_is_decided_with_an_unknown_value_holds_for_every_value():
    def contexts(anything, true_one, text):
        listed = ["a", anything, {"a": anything}]
        return {"any": anything, "true_one": true_one, "text": text, "list": listed, "open": {"a": "a", "b": anything}}

    unknown = contexts(UNKNOWN, Unknown(truth=True), Unknown(begins="a", ends="b"))
    unknown["open"] = Fields(lambda name: "a" if name == "a" else UNKNOWN)
    rng, decided = random.Random(25), 0
    for _ in range(6_000):
        tree = parse(expression := random_expression(rng, rng.randint(1, 4)))
        try:
            answer = evaluate(tree, unknown)
        except ExpressionError:
            continue
        decided += truth(answer) is not None and any(names_in(tree))
        for anything in VALUES if answer != UNKNOWN else ():
            known = contexts(anything, rng.choice(list(filter(truth, VALUES))), rng.choice(["ab", "a1b", "abab"]))
            try:
                value = evaluate(tree, known)
            except ExpressionError:
                continue
            assert holds_for(answer, value), (expression, known)
    assert decided > 1_000
