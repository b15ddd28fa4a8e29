"""Whether a condition has become harder to meet. All of its terms must hold, and a term has alternatives."""

from collections.abc import Hashable, Iterable, Sequence

Term = frozenset[Hashable]


def new_terms(before: Sequence[Term], after: Iterable[Term]) -> list[Term]:
    """List the terms that don't follow from an old one. One that has only gained alternatives does."""
    return [term for term in after if not any(old <= term for old in before)]
