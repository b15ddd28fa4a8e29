"""The terms of a condition that the wiring can't decide, in a form in which a rewording makes no difference."""

from collections.abc import Container, Hashable
from contextlib import suppress

from verdict_gate.compare.checks.filters import outputs_of_filters
from verdict_gate.compare.checks.step import CheckStep
from verdict_gate.compare.settings.strictness import Term
from verdict_gate.workflow.expression_syntax import CONTEXT, INDEX, ExpressionError, Node, names_in, parse
from verdict_gate.workflow.stops import Cause, Stop

_KNOWN = (("runner",), *(("github", name) for name in ("event_name", "ref", "ref_name", "ref_type", "base_ref")))


def text_of(stop: Stop) -> str:
    return f"if: {stop.entry}" if stop.cause is Cause.CONDITION else stop.entry or stop.fact


def terms_of(stop: Stop, step: CheckStep) -> list[Term]:
    """A condition stops the step if any term is false, and `continue-on-error` does if any alternative is true.

    The outputs of path filters are all alike here, since the filters are compared for themselves.
    """
    is_a_condition, of_filters = stop.cause is Cause.CONDITION, outputs_of_filters(step)
    with suppress(ExpressionError):
        if is_a_condition or stop.cause is Cause.CONTINUE_ON_ERROR:
            tree = parse(stop.entry if is_a_condition else stop.entry.partition(": ")[2])
            outer, inner = ("&&", "||") if is_a_condition else ("||", "&&")
            unknown = (
                term for term in _operands(tree, outer) if not all(_is_known(name, step) for name in names_in(term))
            )
            return [
                frozenset(
                    (is_a_condition, _shape(own, of_filters))
                    for one in _operands(term, inner)
                    for own in _with_what_implies(one)
                )
                for term in unknown
            ]
    return [frozenset([text_of(stop)])]


def _is_known(name: tuple[str, ...], step: CheckStep) -> bool:
    """Whether the wiring knows this value. A term that reads only such values is judged by the wiring's answers."""
    if name[0] == "matrix":
        return all(leg.is_sure and leg.knows(".".join(name[1:]).lower()) for leg in step.located.job.legs)
    return name[:1] in _KNOWN or name[:2] in _KNOWN


def _with_what_implies(tree: Node) -> list[Node]:
    """An output that is `true` is not `false`."""
    if tree.kind != "!=" or tree.operands[1].value != "false":
        return [tree]
    return [tree, Node("==", (tree.operands[0], tree.operands[1]._replace(value="true")))]


def _operands(tree: Node, operator: str) -> list[Node]:
    return (
        [one for operand in tree.operands for one in _operands(operand, operator)] if tree.kind == operator else [tree]
    )


def _shape(tree: Node, of_filters: Container[str]) -> Hashable:
    """Letter case makes no difference, nor does the id of the job or the step whose output it reads."""
    if tree.kind == INDEX and tree.operands[0].kind == CONTEXT and tree.operands[0].value in ("needs", "steps"):
        return "an earlier result"
    names = list(names_in(tree))
    if (
        len(names) == 1
        and names[0][-1] in of_filters
        and not any(one.kind in ("!", "!=") or one.value == "false" for one in tree.walk())
    ):
        return "a filter's answer"
    operands = tuple(_shape(one, of_filters) for one in tree.operands)
    return tree.kind, str(tree.value).lower(), frozenset(operands) if tree.kind in ("==", "!=") else operands
