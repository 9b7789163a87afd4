"""Prove that a few axioms cannot hold, without starting Java.

Any model can be cut down to the image, the neighbours that its restrictions call for, and theirs. The restrictions of
the last of these are left open, and so is all that a tree cannot show. If no such tree exists, then no model does.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress

from ..datatypes.cells import Slot, pools
from ..terms import Term, signed_atoms
from .encoding import MOST_VALUES, Encoding, Shape, TooHard

_MOST_ELEMENTS = 60
# The trees to try: their depth, and whether they follow only the roles that are likely to matter.
_TREES = ((2, True), (1, False), (2, False), (3, False))
# By role. A role that is missing is left open.
Children = dict[str, range]


def _demands(term: Term, positive: bool = True) -> Iterator[tuple[Term, bool]]:
    """The outermost restrictions on forward roles."""
    return ((atom, sign) for atom, sign in signed_atoms(term, positive) if atom[0] == "min" and not atom[2][1])


def _widths(demands: Iterable[tuple[Term, bool]]) -> Counter[str]:
    widths: Counter[str] = Counter()
    for (_, count, (role, _), _), positive in demands:
        widths[role] += count * positive
    return widths


class _Unfolding(Encoding):
    def __init__(self, selectors: Mapping[int, Sequence[Term]], children: list[Children]) -> None:
        self._children = children
        super().__init__(selectors, len(selectors), Shape(len(children), 0))

    def _values(self, statements: Iterable[Term]) -> dict[str, list[Slot] | None]:
        return pools(statements, MOST_VALUES, certain=False)

    def _define(self, term: Term, element: int) -> int:
        match term:
            case ("min", count, (role, False), filler) if role in self._children[element]:
                children, gates = self._children[element][role], self._gates
                fitting = [gates.all([self._exists[child], self._member(filler, child)]) for child in children]
                return gates.at_least(count, fitting)
            case ("min" | "one" | "self", *_):
                return self._gates.fresh()
            case ("values", _, name, _) if self._pools[name] is None:
                return self._gates.fresh()
        return super()._define(term, element)


def _tree(statements: Sequence[Term], depth: int, is_lean: bool) -> list[Children] | None:
    """Each element's children, or None if they would be too many.

    A lean tree leaves the image only by the roles that are stated of it, and takes no role twice in a row.
    """
    everywhere = {demand for statement in statements if statement[0] != "here" for demand in _demands(statement)}
    first = {demand for statement in statements if statement[0] == "here" for demand in _demands(statement)}
    pending, children = [(everywhere | first, 0, "")], list[Children]()
    for demands, level, last in pending:
        children.append({})
        for role, width in sorted(_widths(demands).items()) if level < depth else ():
            if is_lean and (role == last or not (level or role in _widths(first))):
                continue
            if len(pending) + width > _MOST_ELEMENTS:
                return None
            fillers = [(term[3], positive) for term, positive in demands if term[2][0] == role]
            children[-1][role] = range(len(pending), len(pending) + width)
            pending += [(everywhere.union(*(_demands(*filler) for filler in fillers)), level + 1, role)] * width
    return children


def refutes(statements: Iterable[Sequence[Term]]) -> bool:
    """True only if these cannot hold together. False says nothing."""
    kept = [statement for terms in statements for statement in terms if statement[0] not in ("chain", "apart")]
    tried = []
    for depth, is_lean in _TREES:
        if (children := _tree(kept, depth, is_lean)) is not None and children not in tried:
            tried.append(children)
            with suppress(TooHard):
                if _Unfolding({1: kept}, children).core([1]) is not None:
                    return True
    return False
