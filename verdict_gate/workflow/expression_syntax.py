"""Parsing GitHub's expressions into trees, and finding them in a text. evaluator.py gives them their values."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from verdict_gate.core import limits
from verdict_gate.core.text import quote
from verdict_gate.core.yaml_scalars import Scalar, as_text

EXPRESSION = re.compile(r"\$\{\{((?>(?:[^'}]++|'[^']*+'?|\}(?!\}))*))(\}\}|\Z)")
_TOKEN = r"""(?xs) '(?>(?:[^']++|'')*)' | && | \|\| | [=!<>]= | [-+\d][\w.+-]* | (?<![\w\])*-])\.\d[\w.+-]*
    | \w[\w-]* | \S"""
_NAME = r"[^\W\d][\w-]*"
_KEYWORDS: dict[str, Scalar] = {"null": None, "true": True, "false": False, "NaN": math.nan, "Infinity": math.inf}
# The loosest come first.
_OPERATORS = (("||",), ("&&",), ("==", "!="), ("<", "<=", ">", ">="))

LITERAL, CONTEXT, INDEX, EVERY = "'", "$", "[", "*"


class ExpressionError(Exception):
    """GitHub would refuse the expression. The message is a sentence that says why."""


class Node(NamedTuple):
    kind: str  # One of the four above, an operator, or a function's name in lower case with `()` after it.
    operands: tuple["Node", ...] = ()
    value: Scalar = None  # That of a literal, or the name of a context in lower case.
    depth: int = 1

    def walk(self) -> Iterator["Node"]:
        yield self
        for operand in self.operands:
            yield from operand.walk()


@lru_cache(maxsize=4096)
def parse(expression: str) -> Node:
    """Parse what stands between `${{` and `}}`, or raise ExpressionError."""
    if len(expression) > limits.EXPRESSION_CHARS:
        raise ExpressionError(f"It has more than {limits.EXPRESSION_CHARS:,} characters.")
    parser = _Parser(re.findall(_TOKEN, expression))
    tree = parser.operation() if parser.peek() else Node(LITERAL)
    parser.expect("")
    return tree


@lru_cache(maxsize=4096)
def parse_text(text: str) -> Node:
    """Parse a text with expressions in it. If it is only one expression, its value keeps its type."""
    if any(not found[2] for found in EXPRESSION.finditer(text)):
        raise ExpressionError("It has no `}}` at its end.")
    pieces = EXPRESSION.split(text)
    literals, expressions = pieces[::3], [parse(piece) for piece in pieces[1::3]]
    if not expressions:
        return Node(LITERAL, value=text)
    if literals == ["", ""]:
        return expressions[0]
    escaped = [re.sub(r"[{}]", r"\g<0>\g<0>", literal) for literal in literals]
    pattern = "".join(f"{literal}{{{number}}}" for number, literal in enumerate(escaped[:-1])) + escaped[-1]
    return Node("format()", (Node(LITERAL, value=pattern), *expressions))


def bare(condition: str) -> str:
    """Take away the `${{ }}` around a condition, and its outer spaces."""
    whole = EXPRESSION.fullmatch(condition.strip())
    return (whole[1] if whole and whole[2] else condition).strip()


def names_in(tree: Node) -> Iterator[tuple[str, ...]]:
    """Yield each value that the tree reads, such as `("matrix", "os")`, as far as its name is spelt out."""
    fields: list[str] = []
    while tree.kind == INDEX and tree.operands[1].kind == LITERAL:
        tree, key = tree.operands
        fields.insert(0, as_text(key.value))
    if tree.kind == CONTEXT:
        yield as_text(tree.value), *fields
    for operand in tree.operands:
        yield from names_in(operand)


def number_in(text: str) -> float:
    """Read a number as GitHub does. The result is NaN if it is none."""
    if re.fullmatch(r"0x[\da-fA-F]{1,16}|0o[0-7]{1,20}", text, re.ASCII):
        return float(int(text, 0))
    is_decimal = re.fullmatch(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?|Infinity)", text, re.ASCII)
    return float(text) if is_decimal else math.nan


def _node(kind: str, *operands: Node) -> Node:
    if kind in ("&&", "||"):  # A chain of one of these is one level, however long it is.
        operands = tuple(inner for one in operands for inner in (one.operands if one.kind == kind else [one]))
    return Node(kind, operands, depth=_within_the_limit(1 + max((one.depth for one in operands), default=0)))


def _within_the_limit(depth: int) -> int:
    if depth > limits.EXPRESSION_DEPTH:
        raise ExpressionError(f"It is nested more than {limits.EXPRESSION_DEPTH} deep.")
    return depth


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens[::-1]
        self._nesting = 0

    def peek(self) -> str:
        """At the end the result is empty."""
        return self._tokens[-1] if self._tokens else ""

    def expect(self, token: str) -> None:
        if (found := self._take()) != token:
            raise _unexpected(found)

    def operation(self, level: int = 0) -> Node:
        if level == len(_OPERATORS):
            self._nesting = _within_the_limit(self._nesting + 1)
            operand = _node("!", self.operation(level)) if self._accept("!") else self._with_fields(self._operand())
            self._nesting -= 1
            return operand
        operands, operator = [self.operation(level + 1)], ""
        while self.peek() in _OPERATORS[level]:
            operator = self._take()
            operands.append(self.operation(level + 1))
            if operator not in ("&&", "||"):
                operands = [_node(operator, *operands)]
        return _node(operator, *operands) if operands[1:] else operands[0]

    def _take(self) -> str:
        return self._tokens.pop() if self._tokens else ""

    def _accept(self, token: str) -> bool:
        return self.peek() == token and bool(self._take())

    def _operand(self) -> Node:
        token = self._take()
        if token == "(":
            inner = self.operation()
            self.expect(")")
            return inner
        if token[1:].endswith("'"):
            return Node(LITERAL, value=token[1:-1].replace("''", "'"))
        if token in _KEYWORDS:
            return Node(LITERAL, value=_KEYWORDS[token])
        if not math.isnan(number := number_in(token)):
            return Node(LITERAL, value=number)
        if not re.fullmatch(_NAME, token):
            raise _unexpected(token)
        if not self._accept("("):
            return Node(CONTEXT, value=token.lower())
        arguments: list[Node] = []
        while not self._accept(")"):
            if arguments:
                self.expect(",")
            arguments.append(self.operation())
        return _node(f"{token.lower()}()", *arguments)

    def _with_fields(self, tree: Node) -> Node:
        while self.peek() in (".", "["):
            is_dotted = self._take() == "."
            if self._accept("*"):
                tree = _node(EVERY, tree)
            elif not is_dotted:
                tree = _node(INDEX, tree, self.operation())
            elif re.fullmatch(_NAME, name := self._take()):
                tree = _node(INDEX, tree, Node(LITERAL, value=name))
            else:
                raise _unexpected(name)
            if not is_dotted:
                self.expect("]")
        return tree


def _unexpected(token: str) -> ExpressionError:
    return ExpressionError(f"It has an unexpected {quote(token)}." if token else "It ends too early.")
