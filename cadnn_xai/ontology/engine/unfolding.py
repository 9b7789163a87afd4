"""Prove that a few axioms cannot hold, without starting Java.

Any model can be cut down to the image, the neighbours that its restrictions call for, and theirs. The restrictions of
the last of these are left open, and so is all that a tree cannot show. If no such tree exists, then no model does.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ..datatypes.cells import Slot, pools
from ..terms import Term
from .encoding import MOST_VALUES, Encoding, Shape, TooHard

_MOST_DEPTH, _MOST_ELEMENTS = 3, 60


def _demands(term: Term, positive: bool = True) -> Iterator[tuple[Term, bool]]:
    """The outermost restrictions on forward roles, each with whether it may have to be true."""
    match term:
        case ("not", inner):
            yield from _demands(inner, not positive)
        case ("always" | "here", inner):
            yield from _demands(inner, positive)
        case ("and" | "or" | "disjoint" as kind, parts):
            for part in parts:
                yield from _demands(part, positive and kind != "disjoint")
        case ("min", _, (_, False), _):
            yield term, positive


def _widths(restrictions: Iterable[tuple[Term, bool]]) -> Counter[str]:
    widths: Counter[str] = Counter()
    for (_, count, (role, _), _), positive in restrictions:
        widths[role] += count * positive
    return widths


class _Unfolding(Encoding):
    def __init__(self, selectors: Mapping[int, Sequence[Term]], children: list[dict[str, range] | None]) -> None:
        self._children = children
        super().__init__(selectors, len(selectors), Shape(len(children), 0))

    def _values(self, statements: Iterable[Term]) -> dict[str, list[Slot] | None]:
        return pools(statements, MOST_VALUES, certain=False)

    def _define(self, term: Term, element: int) -> int:
        match term:
            case ("min", count, (role, False), filler) if (children := self._children[element]) is not None:
                own = children.get(role, ())
                return self._at_least(count, [self._all([self._exists[at], self._member(filler, at)]) for at in own])
            case ("min" | "one" | "self", *_):
                return self._fresh()
            case ("values", _, name, _) if self._pools[name] is None:
                return self._fresh()
        return super()._define(term, element)


def _tree(statements: Sequence[Term], depth: int) -> list[dict[str, range] | None] | None:
    """Each element's children by role, or None for one at the last level. None if they would be too many."""
    everywhere = {own for statement in statements if statement[0] != "here" for own in _demands(statement)}
    first = {own for statement in statements if statement[0] == "here" for own in _demands(statement)}
    pending, children = [(everywhere | first, 0)], list[dict[str, range] | None]()
    for restrictions, level in pending:
        own: dict[str, range] = {}
        children.append(own if level < depth else None)
        for role, width in sorted(_widths(restrictions).items()) if level < depth else ():
            if len(pending) + width > _MOST_ELEMENTS:
                return None
            fillers = [(term[3], positive) for term, positive in restrictions if term[2][0] == role]
            inner = everywhere.union(*(_demands(*filler) for filler in fillers))
            own[role] = range(len(pending), len(pending) + width)
            pending += [(inner, level + 1)] * width
    return children


def refutes(statements: Iterable[Sequence[Term]]) -> bool:
    """True only if these cannot hold together. False says nothing."""
    kept = [statement for own in statements for statement in own if statement[0] not in ("chain", "apart")]
    size = 0
    for depth in range(1, _MOST_DEPTH + 1):
        if (children := _tree(kept, depth)) is None or (len(children) == size and None not in children):
            break
        size = len(children)
        try:
            if _Unfolding({1: kept}, children).core([1]) is not None:
                return True
        except TooHard:
            break
    return False
