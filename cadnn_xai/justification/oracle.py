"""Decide exactly whether a set of axioms and observations can hold: by SAT where it can, confirmed by HermiT."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property
from typing import Any

from .encoding import Encoding, Items, Shape, TooHard, Verdict, Witness
from .locality import one_sided_module
from .logic import Formula, Term, negate, subterms, symbols_of
from .tableau import Deadline, Tableau

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_HUBS = (1, 2, 3, 4, 6, 8, 12)
_FEWEST_WITNESSES = 10
_MOST_CORES = 5_000


def shrink(items: Items, test: Callable[[Items], Verdict]) -> Items:
    """A minimal unsatisfiable subset, by deleting runs of items that double while deletion succeeds."""
    needed: list[int] = []
    rest, step = sorted(items), 1
    while rest:
        step = min(step, len(rest))
        verdict = test(frozenset(needed + rest[step:]))
        if not verdict.satisfiable:
            rest, step = [item for item in rest[step:] if item in verdict.items], step * 2
        elif step > 1:
            step //= 2
        else:
            needed.append(rest.pop(0))
    return frozenset(needed)


class Oracle:
    """Items 1..A are the axioms. Each expression then has two: that the image is in it, and that it is not."""

    def __init__(self, axioms: Sequence[Formula], expressions: Sequence[Formula], tableau: Tableau, fast: bool) -> None:
        self.axioms = frozenset(range(1, len(axioms) + 1))
        self.count = len(axioms) + 2 * len(expressions)
        self._formulas = (axioms, expressions)
        self._tableau = tableau
        self._statements: dict[int, Sequence[Term]] = {
            item: axiom.terms for item, axiom in enumerate(axioms, 1) if axiom.terms is not None
        }
        for index, expression in enumerate(expressions):
            for term in expression.terms or ():
                self._statements[self.literal(index, True)] = [("here", term)]
                self._statements[self.literal(index, False)] = [("here", negate(term))]
        self._encoded = frozenset(self._statements)
        # Each growth costs a question to HermiT, and anything with a property soon needs a second element.
        linked = any(part[0] == "min" for e in expressions for term in e.terms or () for part in subterms(term))
        self._encoding = Encoding(self._statements, self.count, Shape(1 + linked, 1)) if fast else None
        self._cores: list[Items] = []
        self._without_small_model: list[Items] = []

    def literal(self, index: int, holds: bool) -> int:
        return len(self.axioms) + 2 * index + (1 if holds else 2)

    def meaning(self, literal: int) -> tuple[int, bool]:
        index, negated = divmod(literal - len(self.axioms) - 1, 2)
        return index, not negated

    def opposite(self, literal: int) -> int:
        return literal + 1 if (literal - len(self.axioms)) % 2 else literal - 1

    def test(self, items: Items, deadline: Deadline) -> Verdict:
        """The exact answer. If the items cannot hold, the verdict's are a minimal subset that cannot."""
        deadline.check()
        for core in self._cores:
            if core <= items:
                return Verdict(False, core)
        verdict = self._test_fast(items, deadline) or self._test_slow(items, deadline)
        if not verdict.satisfiable:
            self._cores = [*self._cores[-_MOST_CORES:], verdict.items]
        return verdict

    def _owl(self, item: int) -> Any:
        axioms, expressions = self._formulas
        if item in self.axioms:
            return axioms[item - 1].owl
        index, holds = self.meaning(item)
        return self._tableau.assertion(expressions[index].owl, holds)

    def _ask_hermit(self, items: Items, deadline: Deadline) -> Verdict:
        return Verdict(self._tableau.consistent(map(self._owl, sorted(items)), deadline), items)

    def _test_slow(self, items: Items, deadline: Deadline) -> Verdict:
        if self._ask_hermit(items, deadline).satisfiable:
            return Verdict(True, items)
        return Verdict(False, shrink(items, lambda subset: self._ask_hermit(subset, deadline)))

    def _test_fast(self, items: Items, deadline: Deadline) -> Verdict | None:
        """None where only HermiT can tell."""
        encoded = items & self._encoded
        while self._encoding is not None and not any(known <= items for known in self._without_small_model):
            try:
                verdict = self._encoding.test(encoded)
                if verdict.satisfiable:
                    return verdict if encoded == items else None
                suspect = shrink(verdict.items, self._encoding.test)
            except TooHard:
                verdict = self._test_slow(items, deadline)
                if verdict.satisfiable:
                    self._grow(encoded, deadline)
                return verdict
            # Each proper subset of the suspect had a real model, so if HermiT agrees, it is minimal.
            if not self._ask_hermit(suspect, deadline).satisfiable:
                return Verdict(False, suspect)
            self._grow(suspect, deadline)
        return None

    @cached_property
    def _witnesses(self) -> tuple[Witness, ...]:
        """One for each `some` among the expressions, if they are many, with the symbols that it can be forced into."""
        axioms, expressions = self._formulas
        terms = dict.fromkeys(term for e in expressions for term in e.terms or () if term[:2] == ("min", 1))
        witnesses = []
        for _, _, (role, _), filler in terms if len(terms) >= _FEWEST_WITNESSES else ():
            own = one_sided_module(axioms, symbols_of([filler]), False)[1]
            linked = one_sided_module(axioms, own | {role}, False)[1]
            witnesses.append(Witness(role, frozenset(linked - {role} | own)))
        return tuple(witnesses)

    def _grow(self, items: Items, deadline: Deadline) -> None:
        """Move to the least larger shape in which these satisfiable items have a model, if there is one."""
        assert self._encoding is not None
        current = self._encoding.shape

        @cache
        def fits(shape: Shape) -> bool:
            deadline.check()
            statements = {item: self._statements[item] for item in items}
            try:
                return shape != current and Encoding(statements, self.count, shape).test(items).satisfiable
            except TooHard:
                return False

        for size in (size for size in _SIZES if size >= current.size):
            shapes = [Shape(size, hubs, self._witnesses) for hubs in _HUBS if current.hubs <= hubs <= size]
            # Many hubs in a wide domain would make every later test slow.
            shapes = [shape for shape in shapes if size + len(shape.witnesses) <= 24 or shape.hubs <= 4]
            if shapes and fits(shapes[-1]):
                self._encoding = Encoding(self._statements, self.count, next(filter(fits, shapes)))
                return
        self._without_small_model = [*self._without_small_model[-_MOST_CORES:], items]
