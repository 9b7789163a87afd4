"""Decide exactly whether a set of axioms and observations can hold: by SAT where it can, confirmed by HermiT."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property

from ..deadline import Deadline
from ..locality import one_sided_module
from ..owl.store import OwlStore
from ..terms import Formula, Statement, Term, negate, subterms, symbols_of
from .diagram import is_propositional
from .encoding import Encoding, Outcome, Selectors, Shape, TooHard, Witness

_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_HUBS = (1, 2, 3, 4, 6, 8, 12)
_FEWEST_WITNESSES = 10
_MOST_CORES = 5_000


def shrink(selectors: Selectors, test: Callable[[Selectors], Outcome]) -> Selectors:
    """A minimal unsatisfiable subset, by deleting runs of selectors that double while deletion succeeds."""
    needed: list[int] = []
    rest, step = sorted(selectors), 1
    while rest:
        step = min(step, len(rest))
        outcome = test(frozenset(needed + rest[step:]))
        if not outcome.satisfiable:
            rest, step = [selector for selector in rest[step:] if selector in outcome.selectors], step * 2
        elif step > 1:
            step //= 2
        else:
            needed.append(rest.pop(0))
    return frozenset(needed)


class SubsetSolver:
    """Selectors 1..A switch the axioms on. Each expression then has two: the image is in it, or is not."""

    def __init__(self, axioms: Sequence[Formula], expressions: Sequence[Formula], store: OwlStore, fast: bool) -> None:
        self.axioms = frozenset(range(1, len(axioms) + 1))
        self.count = len(axioms) + 2 * len(expressions)
        self._formulas = (axioms, expressions)
        self._store = store
        self._statements: dict[int, Sequence[Term]] = {
            selector: axiom.terms for selector, axiom in enumerate(axioms, 1) if axiom.terms is not None
        }
        for index, expression in enumerate(expressions):
            for term in expression.terms or ():
                self._statements[self.literal(index, True)] = [("here", term)]
                self._statements[self.literal(index, False)] = [("here", negate(term))]
        self._encoded = frozenset(self._statements)
        self._propositional = {own for own, terms in self._statements.items() if all(map(is_propositional, terms))}
        # Each growth costs a question to HermiT, and anything with a property soon needs a second element.
        linked = any(part[0] == "min" for e in expressions for term in e.terms or () for part in subterms(term))
        self._encoding = Encoding(self._statements, self.count, Shape(1 + linked, 1)) if fast else None
        self._cores: list[Selectors] = []
        self._without_small_model: list[Selectors] = []

    def literal(self, index: int, holds: bool) -> int:
        return len(self.axioms) + 2 * index + (1 if holds else 2)

    def meaning(self, literal: int) -> tuple[int, bool]:
        index, negated = divmod(literal - len(self.axioms) - 1, 2)
        return index, not negated

    def opposite(self, literal: int) -> int:
        return literal + 1 if (literal - len(self.axioms)) % 2 else literal - 1

    def test(self, selectors: Selectors, deadline: Deadline) -> Outcome:
        """The exact answer. If the selectors cannot hold, the outcome's are a minimal subset that cannot."""
        deadline.check()
        for core in self._cores:
            if core <= selectors:
                return Outcome(False, core)
        outcome = self._test_fast(selectors, deadline) or self._test_slow(selectors, deadline)
        if not outcome.satisfiable:
            self._cores = [*self._cores[-_MOST_CORES:], outcome.selectors]
        return outcome

    def grown(self, selectors: Selectors, among: Selectors, deadline: Deadline) -> Selectors:
        """These satisfiable selectors, with as many of `among` as are readily shown to hold beside them."""
        waiting = [sorted(among - selectors)]
        while waiting:
            if not (more := [selector for selector in waiting.pop() if selector not in selectors]):
                continue
            deadline.check()
            outcome = self._find_model((selectors & among).union(more), deadline)
            if outcome.satisfiable:
                selectors = outcome.selectors
            elif len(more) > 1:
                waiting += [more[len(more) // 2 :], more[: len(more) // 2]]
        return selectors

    def _find_model(self, selectors: Selectors, deadline: Deadline) -> Outcome:
        """Exact only when it finds one."""
        if self._encoding is None or not selectors <= self._encoded:
            return self._ask_hermit(selectors, deadline)
        try:
            return self._encoding.test(selectors)
        except TooHard:
            return Outcome(False, selectors)

    def statement(self, literal: int) -> Statement:
        index, holds = self.meaning(literal)
        return self._formulas[1][index], holds

    def _ask_hermit(self, selectors: Selectors, deadline: Deadline) -> Outcome:
        axioms = [self._formulas[0][selector - 1] for selector in sorted(selectors & self.axioms)]
        statements = map(self.statement, sorted(selectors - self.axioms))
        return Outcome(self._store.consistent(axioms, statements, deadline), selectors)

    def _test_slow(self, selectors: Selectors, deadline: Deadline) -> Outcome:
        if self._ask_hermit(selectors, deadline).satisfiable:
            return Outcome(True, selectors)
        return Outcome(False, shrink(selectors, lambda subset: self._ask_hermit(subset, deadline)))

    def _test_fast(self, selectors: Selectors, deadline: Deadline) -> Outcome | None:
        """None where only HermiT can tell."""
        encoded = selectors & self._encoded
        while self._encoding is not None and not any(known <= selectors for known in self._without_small_model):
            try:
                outcome = self._encoding.test(encoded)
                if outcome.satisfiable:
                    return outcome if encoded == selectors else None
                if outcome.selectors <= self._propositional:
                    return Outcome(False, self._propositional_core(outcome.selectors))
                suspect = shrink(outcome.selectors, self._encoding.test)
            except TooHard:
                outcome = self._test_slow(selectors, deadline)
                if outcome.satisfiable:
                    self._grow(encoded, deadline)
                return outcome
            # Each proper subset of the suspect had a real model, so if HermiT agrees, it is minimal.
            if not self._ask_hermit(suspect, deadline).satisfiable:
                return Outcome(False, suspect)
            self._grow(suspect, deadline)
        return None

    def _propositional_core(self, selectors: Selectors) -> Selectors:
        """Without properties, one element is as good as many, so a small solver of their own is exact."""
        order = sorted(selectors)
        own = Encoding({new: self._statements[old] for new, old in enumerate(order, 1)}, len(order), Shape(1, 1))
        return frozenset(order[new - 1] for new in shrink(frozenset(range(1, len(order) + 1)), own.test))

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

    def _grow(self, selectors: Selectors, deadline: Deadline) -> None:
        """Move to the least larger shape in which these satisfiable selectors have a model, if there is one."""
        assert self._encoding is not None
        current = self._encoding.shape

        @cache
        def fits(shape: Shape) -> bool:
            deadline.check()
            statements = {selector: self._statements[selector] for selector in selectors}
            try:
                return shape != current and Encoding(statements, self.count, shape).test(selectors).satisfiable
            except TooHard:
                return False

        for size in (size for size in _SIZES if size >= current.size):
            shapes = [Shape(size, hubs, self._witnesses) for hubs in _HUBS if current.hubs <= hubs <= size]
            # Many hubs in a wide domain would make every later test slow.
            shapes = [shape for shape in shapes if size + len(shape.witnesses) <= 24 or shape.hubs <= 4]
            if shapes and fits(shapes[-1]):
                self._encoding = Encoding(self._statements, self.count, next(filter(fits, shapes)))
                return
        self._without_small_model = [*self._without_small_model[-_MOST_CORES:], selectors]
